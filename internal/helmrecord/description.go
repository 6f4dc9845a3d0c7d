package helmrecord

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	// shortestSecret keeps values such as "true" and "web" from being masked wherever they occur.
	shortestSecret = 6
	maxDescription = 500
	masked         = "*****"
)

// safeDescription is the description without the values that it quotes. Helm puts the API server's error there,
// which can repeat a field or a whole object.
func (s *storedRelease) safeDescription() string {
	description := s.Info.Description
	// What follows the start of an object is that object.
	if before, _, quotesObject := strings.Cut(description, "{"); quotesObject {
		description = before + "{...}"
	}
	secrets := s.secrets()
	// A value that is part of another must not leave the rest of that one behind.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret && secret != s.Name {
			description = strings.ReplaceAll(description, secret, masked)
		}
	}
	description = strings.Join(strings.Fields(maskQuotedValues(description)), " ")
	if len(description) > maxDescription {
		description = strings.ToValidUTF8(description[:maxDescription], "") + "..."
	}
	return description
}

// maskQuotedValues covers a value that a template has made, which the user's values do not hold as it is:
// https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/util/validation/field/errors.go
func maskQuotedValues(description string) string {
	const marker = ` value: "`
	var safe strings.Builder
	for {
		before, rest, found := strings.Cut(description, marker)
		safe.WriteString(before)
		if !found {
			return safe.String()
		}
		safe.WriteString(marker + masked + `"`)
		_, description, _ = strings.Cut(strings.NewReplacer(`\\`, "", `\"`, "").Replace(rest), `"`)
	}
}

// secrets lists the user's values, and the data of the release's Secrets.
func (s *storedRelease) secrets() []string {
	var values any
	_ = json.Unmarshal(s.Values, &values) // A release may have none.
	secrets := stringsIn(values)
	manifests := []string{s.Manifest}
	for _, hook := range s.Hooks {
		manifests = append(manifests, hook.Manifest)
	}
	for _, manifest := range manifests {
		_ = yamldoc.Visit("", strings.NewReader(manifest), func(document yamldoc.Document) error {
			secrets = append(secrets, secretData(document)...)
			return nil
		})
	}
	for _, secret := range secrets {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(secret)))
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			secrets = append(secrets, string(decoded))
		}
	}
	return secrets
}

func secretData(document yamldoc.Document) []string {
	var object struct {
		Kind       string `json:"kind"`
		Data       any    `json:"data"`
		StringData any    `json:"stringData"`
	}
	if document.Decode(&object) != nil || object.Kind != "Secret" {
		return nil
	}
	return stringsIn([]any{object.Data, object.StringData})
}

func stringsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		found = append(found, value)
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	}
	return found
}
