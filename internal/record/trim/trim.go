// Package trim cuts an API object down to what a recording may hold: the fields that the readers, the diagnosis
// and the user's rules use. A list of what to hide would always miss something.
package trim

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// Trimmer trims the objects of one recording.
type Trimmer struct {
	redactor *redact.Redactor
	// withLogs says that log text may be recorded.
	withLogs bool
	// digestKey is never written, so a guess at a value cannot be checked against its digest.
	digestKey []byte
}

// New returns a Trimmer that masks text with the redactor, and tells it of the credentials in each object's variables.
func New(redactor *redact.Redactor, withLogs bool) *Trimmer {
	return &Trimmer{redactor: redactor, withLogs: withLogs, digestKey: []byte(rand.Text())}
}

// Objects returns the JSON to record for objects of one resource. Rule is nil unless a user's rule judges them.
func (t *Trimmer) Objects(resource kube.Resource, rule *RuleFields, objects []*kube.Object) ([]json.RawMessage, error) {
	var trimmed []json.RawMessage
	for _, object := range objects {
		tree, err := decode(object)
		if err != nil {
			return nil, err
		}
		// This comes before any masking, since an object's own status may quote its variables.
		t.redactor.AddVariables(redact.Variables(tree))
		kept := allowlistFor(resource)(t, tree)
		if rule != nil {
			kept = rule.restore(t, tree, kept, HoldsUserData(resource))
		}
		data, err := json.Marshal(kept)
		if err != nil {
			return nil, err
		}
		trimmed = append(trimmed, data)
	}
	return trimmed, nil
}

func decode(object *kube.Object) (map[string]any, error) {
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree map[string]any
	return tree, decoder.Decode(&tree)
}

// digestOf returns a text that is the same for the same value, and tells nothing else about it.
func (t *Trimmer) digestOf(value string) string {
	if value == "" {
		return ""
	}
	mac := hmac.New(sha256.New, t.digestKey)
	mac.Write([]byte(value))
	return "masked" + hex.EncodeToString(mac.Sum(nil)[:9])
}
