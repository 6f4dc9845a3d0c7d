object:
  apiVersion: argoproj.io/v1alpha1
  kind: ApplicationSet
  metadata: {name: shops, namespace: argocd}
  status:
    conditions: [{type: ErrorOccurred, status: "False"}, &upToDate {type: ResourcesUpToDate, status: "True"}]
    resources: [{name: shop}, {name: cart}]
cases:
  - name: generated
    want: {phase: Complete, says: [2 Applications]}
  - name: no controller has answered
    status: {conditions: null, resources: null}
    want: {phase: Stale, reason: Generating}
  - name: just edited
    metadata: {managedFields: [{time: "2026-01-01T11:59:59Z"}]}
    want: {phase: Rolling, reason: Generating}
  - name: its template does not render
    status: {conditions: [{type: ErrorOccurred, status: "True", reason: RenderTemplateParamsError, message: no such key}]}
    want: {phase: Rolling, reason: RenderTemplateParamsError, fault: RenderTemplateParamsError, outcome: Failed}
  - name: its list is cut short
    status: {resourcesCount: 3}
    want: {phase: Unknown, reason: CannotJudge}
  - name: a progressive sync has steps to go
    status: {conditions: [*upToDate, {type: RolloutProgressing, status: "True"}]}
    want: {phase: Rolling, reason: RolloutProgressing}
  - name: it lists nothing
    status: {resources: null}
    want: {phase: Complete, says: [none is judged]}
