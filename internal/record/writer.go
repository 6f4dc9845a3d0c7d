package record

import (
	"encoding/json"
	"io"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Writer writes a recording, a whole line at a time. A nil Writer records nothing.
type Writer struct {
	encoder *json.Encoder
	masker  masker
	err     error
}

// NewWriter writes the header. It returns nil if there is nowhere to write.
func NewWriter(to io.Writer, header Header) *Writer {
	if to == nil {
		return nil
	}
	w := &Writer{encoder: json.NewEncoder(to), masker: newMasker()}
	header.Format, header.Version = format, version
	w.err = w.encoder.Encode(header)
	return w
}

// Write adds a line, with its objects masked. After a failure it does nothing, since a line with a hole
// before it would replay wrongly.
func (w *Writer) Write(line Line) {
	if w == nil || w.err != nil {
		return
	}
	if line.Observed != nil {
		event := *line.Observed
		event.Objects = make([]*kube.Object, len(event.Objects))
		for i, object := range line.Observed.Objects {
			if event.Objects[i], w.err = w.masker.object(object); w.err != nil {
				return
			}
		}
		line.Observed = &event
	}
	w.err = w.encoder.Encode(line)
}

// Err returns the failure that cut the recording short, if any.
func (w *Writer) Err() error {
	if w == nil {
		return nil
	}
	return w.err
}
