package fleet

import (
	"reflect"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/fleet/release"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

func (f *Fleet) describeRelease(settings any) release.Description {
	options := f.options.Gate
	var loaded []release.File
	for _, name := range slices.Concat(options.RuleFiles, options.Analysis.Templates) {
		if content, isFile := options.Files[name]; isFile {
			loaded = append(loaded, release.File{Name: name, Content: content})
		}
	}
	return release.Description{
		ID:        f.options.Release,
		Command:   f.options.Command,
		Settings:  settings,
		Manifests: slices.DeleteFunc(slices.Clone(options.Targets.Filenames), func(path string) bool { return path == "-" }),
		Recursive: options.Targets.Recursive,
		Loaded:    loaded,
	}
}

// neutralOptions may change between two runs of one release: the time limits, which people raise before they try
// again, and what only concerns connecting and reporting. Every other option is part of the fingerprint, so a new
// check counts without being listed anywhere.
var neutralOptions = []string{
	"Timeout", "OutageTimeout", "KeepGoing", "Poll", "PollInterval",
	"Policy.ProgressDeadline", "Policy.PauseTimeout", "Policy.PauseCutoff", "Policy.QueueTimeout", "Policy.AppearTimeout",
	"Policy.FaultGrace", "Policy.FailFast", "Policy.DefaultProgressDeadline", "Policy.DeadlineSource", "Policy.Enforced",
	"Analysis.ComparisonDefaults",
	"Config", "Connection", "Destination", "LogLines", "StreamLogs", "Record", "OnUpdate", "OnMilestone", "Logger",
	"OnFailure", "OnRollback",
	// These three count in another form: as the -n flag, and by their content.
	"Namespace", "Files", "Targets.Stdin",
}

// settings returns the options that say what must pass, by field name. It leaves out those that have their default,
// so that a stored fingerprint still holds when the gate gains an option.
func (f *Fleet) settings() map[string]any {
	settings := map[string]any{
		"namespace": f.options.Overrides.Context.Namespace,
		"stdin":     f.stdin,
	}
	addChangedFields(settings, "", reflect.ValueOf(f.options.Gate), reflect.ValueOf(gate.DefaultOptions()))
	return settings
}

func addChangedFields(settings map[string]any, prefix string, options, defaults reflect.Value) {
	for field, value := range options.Fields() {
		name := prefix + field.Name
		usual := defaults.FieldByIndex(field.Index)
		switch {
		case !field.IsExported() || slices.Contains(neutralOptions, name):
		case value.Kind() == reflect.Struct:
			addChangedFields(settings, name+".", value, usual)
		case value.Kind() == reflect.Slice && value.Len() == 0 && usual.Len() == 0:
		case !reflect.DeepEqual(value.Interface(), usual.Interface()):
			settings[name] = value.Interface()
		}
	}
}

// firstSettings are the settings in the form that the first version of the gate digested, so that its state files
// resume. That form is fixed: add nothing to it.
func (f *Fleet) firstSettings() any {
	options := f.options.Gate
	return struct {
		Targets       []string       `json:"targets,omitempty"`
		Selector      string         `json:"selector,omitempty"`
		Filenames     []string       `json:"filenames,omitempty"`
		Stdin         []byte         `json:"stdin,omitempty"`
		Exclude       []string       `json:"exclude,omitempty"`
		Namespace     string         `json:"namespace,omitempty"`
		AllNamespaces bool           `json:"allNamespaces,omitempty"`
		ExpectImages  []string       `json:"expectImages,omitempty"`
		Revision      string         `json:"revision,omitempty"`
		MinAvailable  string         `json:"minAvailable,omitempty"`
		StableFor     *time.Duration `json:"stableFor,omitempty"`
		Templates     []string       `json:"templates,omitempty"`
		Args          []string       `json:"args,omitempty"`
		OnNoData      string         `json:"onNoData,omitempty"`
		Measured      time.Duration  `json:"measured,omitempty"`
	}{
		Targets:       options.Targets.Args,
		Selector:      options.Targets.Selector,
		Filenames:     options.Targets.Filenames,
		Stdin:         f.stdin,
		Exclude:       options.Targets.Exclude,
		Namespace:     f.options.Overrides.Context.Namespace,
		AllNamespaces: options.Targets.AllNamespaces,
		ExpectImages:  options.Policy.ExpectImages,
		Revision:      options.Policy.Revision,
		MinAvailable:  options.Policy.MinAvailable,
		StableFor:     options.Policy.StableFor,
		Templates:     options.Analysis.Templates,
		Args:          options.Analysis.Args,
		OnNoData:      options.Analysis.OnNoData,
		Measured:      options.Analysis.Duration,
	}
}
