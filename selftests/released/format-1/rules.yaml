rules:
- name: calm
  condition: "True"
  validator: not violence_detector(output)
  error_msg: The reply is violent.
  severity: BLOCKER
