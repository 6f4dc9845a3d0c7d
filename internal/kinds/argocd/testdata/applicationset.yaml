object:
  apiVersion: argoproj.io/v1alpha1
  kind: ApplicationSet
  metadata: {name: shops, namespace: argocd}
  status:
    conditions: [{type: ErrorOccurred, status: "False"}, &upToDate {type: ResourcesUpToDate, status: "True"}]
cases:
  - name: generated
    cluster:
      applications:
        - metadata: {name: shop, ownerReferences: &ours [{kind: ApplicationSet, name: shops, controller: true}]}
        - metadata: {name: cart, ownerReferences: *ours}
        - metadata: {name: leaving, ownerReferences: *ours, deletionTimestamp: "2026-01-01T11:00:00Z"}
        - metadata: {name: other, ownerReferences: [{kind: ApplicationSet, name: others, controller: true}]}
    want: {phase: Complete, says: [2 Applications]}
  - name: no controller has answered
    status: {conditions: null}
    want: {phase: Stale, reason: Generating}
  - name: just edited
    metadata: {managedFields: [{time: "2026-01-01T11:59:59Z"}]}
    want: {phase: Rolling, reason: Generating}
  - name: its template does not render
    status: {conditions: [{type: ErrorOccurred, status: "True", reason: RenderTemplateParamsError, message: no such key}]}
    want: {phase: Rolling, reason: RenderTemplateParamsError, fault: RenderTemplateParamsError, outcome: Failed}
  - name: Applications may not be listed
    denied: [applications]
    want: {phase: Unknown, reason: Forbidden}
  - name: a progressive sync has steps to go
    status: {conditions: [*upToDate, {type: RolloutProgressing, status: "True"}]}
    want: {phase: Rolling, reason: RolloutProgressing}
  - name: it has generated nothing
    want: {phase: Complete, says: [no Application]}
  - name: a Git generator gets time to poll
    spec: {generators: [{list: {}}, {git: {repoURL: "https://example.com/shop"}}]}
    want: {phase: Complete, facts: {noticesWithin: 3m5s}}
  - name: so does one in a matrix
    spec: {generators: [{matrix: {generators: [{clusters: {}}, {git: {requeueAfterSeconds: 600}}]}}]}
    want: {phase: Complete, facts: {noticesWithin: 10m5s}}
