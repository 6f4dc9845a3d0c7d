package record

import (
	"encoding/json"
	"time"
)

// These types are the file format. A key may be added, but never renamed or given another meaning.

type wireHeader struct {
	Format   string        `json:"format"`
	Version  int           `json:"version"`
	At       time.Duration `json:"at"`
	Settings wireSettings  `json:"settings"`
	Rules    []wireRule    `json:"rules,omitempty"`
	Refusal  *wireVerdict  `json:"refusal,omitempty"`
	ExitCode int           `json:"exitCode,omitempty"`
}

type wireSettings struct {
	StartedAt     time.Time       `json:"startedAt"`
	Targets       []wireTarget    `json:"targets"`
	Skipped       []wireSkipped   `json:"skipped,omitempty"`
	Warnings      []string        `json:"warnings,omitempty"`
	NoMatch       string          `json:"noMatch,omitempty"`
	Connection    *wireConnection `json:"connection,omitempty"`
	Destination   *wireConnection `json:"destination,omitempty"`
	Stages        []wireStage     `json:"stages"`
	Policy        wirePolicy      `json:"policy"`
	Once          bool            `json:"once,omitempty"`
	KeepGoing     bool            `json:"keepGoing,omitempty"`
	Timeout       time.Duration   `json:"timeout,omitempty"`
	OutageTimeout time.Duration   `json:"outageTimeout,omitempty"`
	LogLines      int             `json:"logLines"`
	EarlyCauses   bool            `json:"earlyCauses,omitempty"`
	version1Settings
}

type wireConnection struct {
	Context          string `json:"context,omitempty"`
	Server           string `json:"server,omitempty"`
	Kubeconfig       string `json:"kubeconfig,omitempty"`
	ServerOverridden bool   `json:"serverOverridden,omitempty"`
}

type wireStage struct {
	Kind     string        `json:"kind"`
	Duration time.Duration `json:"duration,omitempty"`
	Early    bool          `json:"early,omitempty"`
}

type wireFound struct {
	Targets  []wireTarget  `json:"targets"`
	Skipped  []wireSkipped `json:"skipped,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

// wirePolicy also reads version 1, whose keys differ only by a capital first letter.
type wirePolicy struct {
	ProgressDeadline        time.Duration  `json:"progressDeadline,omitempty"`
	DefaultProgressDeadline time.Duration  `json:"defaultProgressDeadline,omitempty"`
	DeadlineSource          string         `json:"deadlineSource,omitempty"`
	Enforced                []string       `json:"enforced,omitempty"`
	OnPause                 string         `json:"onPause"`
	PauseTimeout            time.Duration  `json:"pauseTimeout"`
	PauseCutoff             time.Duration  `json:"pauseCutoff,omitempty"`
	QueueTimeout            time.Duration  `json:"queueTimeout"`
	FailFast                bool           `json:"failFast"`
	FaultGrace              time.Duration  `json:"faultGrace"`
	StableFor               *time.Duration `json:"stableFor,omitempty"`
	WaitOldPods             bool           `json:"waitOldPods,omitempty"`
	MinAvailable            string         `json:"minAvailable,omitempty"`
	ExpectImages            []string       `json:"expectImages,omitempty"`
	ExpectManifest          bool           `json:"expectManifest,omitempty"`
	Revision                string         `json:"revision,omitempty"`
	AfterRevision           string         `json:"afterRevision,omitempty"`
	FirstRevisionOnly       bool           `json:"firstRevisionOnly,omitempty"`
	AllowEmpty              bool           `json:"allowEmpty,omitempty"`
	OnSuperseded            string         `json:"onSuperseded"`
	AppearTimeout           time.Duration  `json:"appearTimeout,omitempty"`
	NoImageGrace            bool           `json:"noImageGrace,omitempty"`
	FirstReleaseProof       bool           `json:"firstReleaseProof,omitempty"`
}

type wireTarget struct {
	Resource       wireResource `json:"resource"`
	Kind           string       `json:"kind"`
	Namespace      string       `json:"namespace,omitempty"`
	Name           string       `json:"name"`
	ManifestImages []string     `json:"manifestImages,omitempty"`
	Optional       bool         `json:"optional,omitempty"`
	Declared       bool         `json:"declared,omitempty"`
	Destination    bool         `json:"destination,omitempty"`
}

type wireTreatment struct {
	Group       string       `json:"group,omitempty"`
	Version     string       `json:"version,omitempty"`
	Kind        string       `json:"kind"`
	Destination bool         `json:"destination,omitempty"`
	Resource    wireResource `json:"resource"`
	Namespaced  bool         `json:"namespaced,omitempty"`
	Optional    bool         `json:"optional,omitempty"`
	Excluded    []string     `json:"excluded,omitempty"`
	Skip        string       `json:"skip,omitempty"`
	Problem     string       `json:"problem,omitempty"`
	Reason      string       `json:"reason,omitempty"`
}

type wireCommandEnd struct {
	Failure *wireCause `json:"failure,omitempty"`
}

type wireSkipped struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Reason    string `json:"reason"`
}

type wireRule struct {
	Group    string `json:"group,omitempty"`
	Kind     string `json:"kind"`
	Fresh    string `json:"fresh,omitempty"`
	Failed   string `json:"failed,omitempty"`
	Complete string `json:"complete"`
	Paused   string `json:"paused,omitempty"`
	Progress string `json:"progress,omitempty"`
	Message  string `json:"message,omitempty"`
	Revision string `json:"revision,omitempty"`
}

type wireVerdict struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type wireLine struct {
	At           time.Duration    `json:"at"`
	Observed     *wireObservation `json:"observed,omitempty"`
	Found        *wireFound       `json:"found,omitempty"`
	Analysis     *wireAnalysis    `json:"analysis,omitempty"`
	Classified   *[]wireTreatment `json:"classified,omitempty"`
	CommandEnded *wireCommandEnd  `json:"commandEnded,omitempty"`
	Promoted     bool             `json:"promoted,omitempty"`
	NotPromoted  *[]string        `json:"notPromoted,omitempty"`
	Behind       *bool            `json:"behind,omitempty"`
	Stop         *wireVerdict     `json:"stop,omitempty"`
	Fetch        []wireQuery      `json:"fetch,omitempty"`
	Follow       []wireQuery      `json:"follow,omitempty"`
	End          bool             `json:"end,omitempty"`
	Warnings     []string         `json:"warnings,omitempty"`
	ExitCode     int              `json:"exitCode,omitempty"`
}

type wireObservation struct {
	Type       string            `json:"type"`
	Query      wireQuery         `json:"query,omitzero"`
	Fetched    bool              `json:"fetched,omitempty"`
	Objects    []json.RawMessage `json:"objects,omitempty"`
	Version    string            `json:"version,omitempty"`
	Log        string            `json:"log,omitempty"`
	Class      string            `json:"class,omitempty"`
	Message    string            `json:"message,omitempty"`
	ServerTime time.Time         `json:"serverTime,omitzero"`
	Contacted  bool              `json:"contacted,omitempty"`
}

type wireQuery struct {
	Resource    wireResource `json:"resource"`
	Namespace   string       `json:"namespace,omitempty"`
	Name        string       `json:"name,omitempty"`
	Labels      string       `json:"labels,omitempty"`
	Fields      string       `json:"fields,omitempty"`
	Destination bool         `json:"destination,omitempty"`
	Log         wireLogTail  `json:"log,omitzero"`
}

type wireResource struct {
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Plural  string `json:"plural"`
}

type wireLogTail struct {
	Container string `json:"container"`
	Previous  bool   `json:"previous,omitempty"`
	Lines     int    `json:"lines"`
}

type wireAnalysis struct {
	Started   *wireAnalysisSpec `json:"started,omitempty"`
	Measured  *wireMeasured     `json:"measured,omitempty"`
	Restarted string            `json:"restarted,omitempty"`
	Reported  *wireMetric       `json:"reported,omitempty"`
	Aborted   *wireVerdict      `json:"aborted,omitempty"`
	Stopped   bool              `json:"stopped,omitempty"`
}

type wireAnalysisSpec struct {
	Metrics  []wireMetricSpec `json:"metrics"`
	OnNoData string           `json:"onNoData"`
	During   bool             `json:"during,omitempty"`
}

type wireMetricSpec struct {
	Name             string     `json:"name"`
	Provider         string     `json:"provider"`
	Query            string     `json:"query,omitempty"`
	SuccessCondition string     `json:"successCondition,omitempty"`
	FailureCondition string     `json:"failureCondition,omitempty"`
	DryRun           bool       `json:"dryRun,omitempty"`
	PendingMessage   string     `json:"outlook,omitempty"`
	Retention        int        `json:"retention"`
	Limits           wireLimits `json:"limits"`
}

type wireLimits struct {
	Count                int `json:"count"`
	Failures             int `json:"failureLimit"`
	Inconclusive         int `json:"inconclusiveLimit"`
	ConsecutiveErrors    int `json:"consecutiveErrorLimit"`
	ConsecutiveSuccesses int `json:"consecutiveSuccessLimit"`
}

type wireMeasured struct {
	Metric string `json:"metric"`
	wireMeasurement
	NoData    bool        `json:"noData,omitempty"`
	Permanent bool        `json:"permanent,omitempty"`
	Last      bool        `json:"last,omitempty"`
	Causes    []wireCause `json:"causes,omitempty"`
}

type wireMeasurement struct {
	Phase      string    `json:"phase"`
	Value      string    `json:"value,omitempty"`
	Message    string    `json:"message,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
}

type wireMetric struct {
	Name             string            `json:"name"`
	Provider         string            `json:"provider"`
	Phase            string            `json:"phase"`
	Reason           string            `json:"reason,omitempty"`
	Message          string            `json:"message,omitempty"`
	DryRun           bool              `json:"dryRun,omitempty"`
	Query            string            `json:"query,omitempty"`
	SuccessCondition string            `json:"successCondition,omitempty"`
	FailureCondition string            `json:"failureCondition,omitempty"`
	Successful       int               `json:"successful"`
	Failed           int               `json:"failed"`
	Inconclusive     int               `json:"inconclusive"`
	Errors           int               `json:"errors"`
	Measurements     []wireMeasurement `json:"measurements"`
	Causes           []wireCause       `json:"causes,omitempty"`
	Comparison       *wireComparison   `json:"comparison,omitempty"`
}

type wireCause struct {
	Reason    string   `json:"reason"`
	Message   string   `json:"message"`
	Count     int      `json:"count"`
	Pods      []string `json:"pods"`
	LogTail   string   `json:"logTail,omitempty"`
	Container string   `json:"container,omitempty"`
	ExitCode  *int     `json:"exitCode,omitempty"`
}
