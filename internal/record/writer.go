package record

import (
	"encoding/json"
	"io"

	"github.com/rollout-gate/rollout-gate/internal/record/trim"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Writer writes a recording, a whole line at a time. A nil Writer records nothing.
type Writer struct {
	encoder    *json.Encoder
	converter  converter
	trimmer    *trim.Trimmer
	rules      rules.Set
	ruleFields ruleFields
	err        error
}

// Begin writes the header. It returns nil if there is nowhere to write.
func Begin(to io.Writer, header Header, redactor *redact.Redactor) *Writer {
	if to == nil {
		return nil
	}
	w := &Writer{
		encoder:    json.NewEncoder(to),
		converter:  converter{writing: true, redactor: redactor},
		trimmer:    trim.New(redactor, header.Settings.LogLines > 0),
		rules:      header.Rules,
		ruleFields: ruleFields{},
	}
	w.AddTargets(header.Settings.Targets)
	wire := wireHeader{Format: Format, Version: version}
	convertHeader(w.converter, &wire, &header)
	w.err = w.encoder.Encode(wire)
	return w
}

// AddTargets keeps the fields that a user's rule reads of targets that joined the run.
func (w *Writer) AddTargets(targets []workload.Target) {
	if w != nil {
		w.ruleFields.add(w.rules, targets)
	}
}

// Write adds a line, with its objects trimmed and its text masked. After a failure it does nothing, since
// a line with a hole before it would replay wrongly.
func (w *Writer) Write(line Line) {
	if w != nil && w.err == nil {
		w.err = w.write(line)
	}
}

func (w *Writer) write(line Line) error {
	var wire wireLine
	convertLine(w.converter, &wire, &line)
	if observed := line.Observed; observed != nil {
		resource := observed.Query.Resource
		objects, err := w.trimmer.Objects(resource, w.ruleFields[resource], observed.Objects)
		if err != nil {
			return err
		}
		wire.Observed.Objects = objects
	}
	return w.encoder.Encode(wire)
}

// Err returns the failure that cut the recording short, if any.
func (w *Writer) Err() error {
	if w == nil {
		return nil
	}
	return w.err
}
