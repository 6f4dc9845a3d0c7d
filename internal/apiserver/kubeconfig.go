package apiserver

import (
	"cmp"
	"fmt"
	"regexp"
)

var (
	unloadable = regexp.MustCompile(`(?s)error loading config file ("[^"]*"): (.*)`)
	// quotable are the parts of a loader's complaint that hold none of the file's values.
	quotable = regexp.MustCompile(`^yaml: line \d+: [a-z <>':,-]+$|duplicate name "[^"]*"|illegal base64 data at input byte \d+|` +
		`cannot unmarshal [a-z]+ into Go struct field \S+|(?:permission denied|is a directory)$`)
)

// ConfigError says why a kubeconfig cannot be used. client-go's own message can quote the file, tokens included.
func ConfigError(err error) error {
	match := unloadable.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	return fmt.Errorf("kubeconfig %s cannot be read: %s", match[1],
		cmp.Or(quotable.FindString(match[2]), "it is not a well-formed kubeconfig; `kubectl config view` says why"))
}
