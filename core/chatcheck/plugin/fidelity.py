"""`--chat-fingerprint`: the checks that hold an endpoint to the model that was trained."""
