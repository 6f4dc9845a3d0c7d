package result

// The reasons that the gate itself gives for a verdict. A reason can also be a controller's or the kubelet's
// own word, such as "BackoffLimitExceeded", so treat the list as open.

// Reasons for a pass.
const (
	ReasonComplete            = "Complete"
	ReasonPartitionReached    = "PartitionReached"
	ReasonMinAvailableReached = "MinAvailableReached"
	ReasonNoTargets           = "NoTargets"
	ReasonAnalysisPassed      = "AnalysisPassed"
	ReasonAlreadyDone         = "AlreadyDone"
	ReasonFailuresTolerated   = "FailuresTolerated"
	// ReasonScaledToZero is a pass where no replica was ever wanted, and a failure where the count dropped to
	// zero before any pod of the awaited revision was available.
	ReasonScaledToZero = "ScaledToZero"
)

// Reasons for a rollout that failed or did not finish.
const (
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
	ReasonNotObserved              = "NotObserved"
	ReasonImageNotSeen             = "ImageNotSeen"
	ReasonRevisionNotSeen          = "RevisionNotSeen"
	ReasonSuperseded               = "Superseded"
	ReasonDeleted                  = "Deleted"
	ReasonDegraded                 = "Degraded"
	ReasonUnstable                 = "Unstable"
	ReasonNoMatchingNode           = "NoMatchingNode"
	ReasonPaused                   = "Paused"
	ReasonPauseTimeout             = "PauseTimeout"
	ReasonQueueTimeout             = "QueueTimeout"
	ReasonTimeout                  = "Timeout"
	ReasonUnfinished               = "Unfinished"
	ReasonCommandFailed            = "CommandFailed"
	ReasonClusterDeadlineExceeded  = "ClusterDeadlineExceeded"
	ReasonSoakCutShort             = "SoakCutShort"
)

// Reasons that name a fault of a workload's pods. They appear in causes too.
const (
	ReasonCrashLoopBackOff    = "CrashLoopBackOff"
	ReasonImagePullBackOff    = "ImagePullBackOff"
	ReasonOOMKilled           = "OOMKilled"
	ReasonContainerFailed     = "ContainerFailed"
	ReasonFailedCreate        = "FailedCreate"
	ReasonUnschedulable       = "Unschedulable"
	ReasonSidecarStillRunning = "SidecarStillRunning"
	ReasonOldPodNotReady      = "OldPodNotReady"
	ReasonOldPodsTerminating  = "OldPodsTerminating"
	ReasonPodStuckTerminating = "PodStuckTerminating"
	ReasonNodeNotReady        = "NodeNotReady"
	ReasonUnboundClaim        = "UnboundClaim"
	ReasonMultiAttach         = "MultiAttach"
)

// Reasons for an analysis that did not pass.
const (
	ReasonMetricFailed       = "MetricFailed"
	ReasonMetricInconclusive = "MetricInconclusive"
	ReasonMetricError        = "MetricError"
	ReasonNoData             = "NoData"
	ReasonAnalysisError      = "AnalysisError"
	ReasonAnalysisStopped    = "AnalysisStopped"
)

// Reasons for which one metric ends, besides [ReasonNoData].
const (
	ReasonFailureLimit      = "FailureLimit"
	ReasonInconclusiveLimit = "InconclusiveLimit"
	ReasonErrorLimit        = "ErrorLimit"
	ReasonSuccessLimit      = "SuccessLimit"
	ReasonNoGoodMeasurement = "NoGoodMeasurement"
	ReasonInvalidCondition  = "InvalidCondition"
	ReasonNotEvaluated      = "NotEvaluated"
	ReasonStopped           = "Stopped"
)

// Reasons for a run that could not judge.
const (
	ReasonInvalidInput     = "InvalidInput"
	ReasonInvalidManifest  = "InvalidManifest"
	ReasonInvalidNamespace = "InvalidNamespace"
	ReasonUnknownKind      = "UnknownKind"
	ReasonAmbiguousKind    = "AmbiguousKind"
	ReasonTooManyTargets   = "TooManyTargets"
	ReasonCRDNotInstalled  = "CRDNotInstalled"
	ReasonNoMatch          = "NoMatch"
	ReasonNotFound         = "NotFound"
	ReasonForbidden        = "Forbidden"
	ReasonCannotJudge      = "CannotJudge"
	ReasonAPIUnreachable   = "APIUnreachable"
	ReasonUnwritableOutput = "UnwritableOutput"
	ReasonOutputNotWritten = "OutputNotWritten"
	ReasonStateUnwritable  = "StateUnwritable"
	ReasonRecordingEnded   = "RecordingEnded"
	ReasonNotRepeated      = "NotRepeated"
	ReasonInternalError    = "InternalError"
	ReasonCancelled        = "Cancelled"
)
