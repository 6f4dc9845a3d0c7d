image: web:v1
# hook is the image of a migration Job, or empty for none.
hook: ""
hookPolicy: before-hook-creation,hook-succeeded,hook-failed
# vaultWord has a name that no redactor would take for a credential's.
vaultWord: unset
claim: false
# extras is how many further Deployments, Services and ConfigMaps there are of each.
extras: 0
serviceType: ClusterIP
