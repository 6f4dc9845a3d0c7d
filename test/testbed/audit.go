package testbed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// auditPolicy logs every request of a service account but reads. The controllers run as the administrator.
const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
	{"level": "None", "verbs": ["get", "list", "watch"]},
	{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}]}`

// Writes returns what the API server's audit log holds of one service account's writes, refused ones included.
// Each is a verb and a resource, such as "patch deployments".
func (n *Namespace) Writes(account string) []string {
	n.t.Helper()
	log, err := os.ReadFile(filepath.Join(n.Cluster.folder, "audit.log"))
	require.NoError(n.t, err)
	var writes []string
	for line := range strings.Lines(string(log)) {
		var event struct {
			Verb      string
			User      struct{ Username string }
			ObjectRef struct{ Resource, Subresource string }
		}
		// The last line may be half written, by another test's request.
		if json.Unmarshal([]byte(line), &event) == nil && event.User.Username == "system:serviceaccount:"+n.Name+":"+account {
			writes = append(writes, strings.TrimSuffix(event.Verb+" "+event.ObjectRef.Resource+"/"+event.ObjectRef.Subresource, "/"))
		}
	}
	return writes
}
