# rollout-gate wait certificate/shop-tls --rules cert-manager.yaml
version: 1
rules:
- group: cert-manager.io
  kind: Certificate
  # Only its conditions name a generation, and condition() gives nil for one that is out of date.
  fresh: condition("Ready") != nil
  # Ready stays true on the old certificate while a new one is being issued.
  complete: condition("Ready").status == "True" && (condition("Issuing").status ?? "False") == "False"
  # After a failed issuance, cert-manager waits an hour or more to try again.
  failed: condition("Issuing").status == "False" && status.lastFailureTime != nil
  message: condition("Issuing").message ?? condition("Ready").message
