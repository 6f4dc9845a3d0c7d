package kubelet

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The lines of a container's log, unless [Kubelet.SetLog] gave another.
const (
	// StartLine opens every run.
	StartLine = "connecting to the database at db:5432"
	// CrashLine ends a run that exited with an error of its own.
	CrashLine = "fatal: relation \"orders\" does not exist"
)

// SetLog makes text the log of every container in a namespace that has run.
func (k *Kubelet) SetLog(namespace, text string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.logTexts[namespace] = text
}

func (k *Kubelet) serveLogs() *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.handleLogs)
	server := httptest.NewUnstartedServer(routes)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return server
}

func (k *Kubelet) handleLogs(response http.ResponseWriter, request *http.Request) {
	key := types.NamespacedName{Namespace: request.PathValue("namespace"), Name: request.PathValue("pod")}
	found, text := k.findContainer(key, request.PathValue("container"))
	if found == nil {
		http.Error(response, fmt.Sprintf("pod %q does not exist", key.Name), http.StatusNotFound)
		return
	}
	query, status := request.URL.Query(), found.current()
	previous, run := query.Get("previous") == "true", status.State
	if previous || run.Waiting != nil {
		run = status.LastTerminationState
	}
	switch hasRun := run != (corev1.ContainerState{}); {
	case previous && !hasRun:
		http.Error(response, fmt.Sprintf("previous terminated container %q in pod %q not found", status.Name, key.Name), http.StatusBadRequest)
		return
	case !hasRun:
		http.Error(response, fmt.Sprintf("container %q in pod %q is waiting to start: %s", status.Name, key.Name, status.State.Waiting.Reason), http.StatusBadRequest)
		return
	case previous && status.State.Terminated != nil:
		// The older container has been removed by now, and the kubelet says so with status 200.
		text = "unable to retrieve container logs for " + run.Terminated.ContainerID
	case text == "":
		text = usualLog(run.Terminated)
	}
	response.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(response, trimLog(text, query.Get("tailLines"), query.Get("limitBytes")))
}

func (k *Kubelet) findContainer(key types.NamespacedName, name string) (found *container, logText string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, p := range k.pods {
		if p.key != key {
			continue
		}
		for _, c := range slices.Concat(p.inits, p.mains) {
			if c.spec.Name == name {
				return c, k.logTexts[key.Namespace]
			}
		}
	}
	return nil, ""
}

func usualLog(end *corev1.ContainerStateTerminated) string {
	switch {
	case end != nil && end.Reason == "StartError":
		return ""
	case end != nil && end.ExitCode > 0 && end.ExitCode < 128:
		return StartLine + "\n" + CrashLine + "\n"
	}
	return StartLine + "\n"
}

func trimLog(text, tailLines, limitBytes string) string {
	if count, err := strconv.Atoi(tailLines); err == nil {
		lines := slices.Collect(strings.Lines(text))
		text = strings.Join(lines[max(len(lines)-count, 0):], "")
	}
	if limit, err := strconv.Atoi(limitBytes); err == nil {
		text = text[:min(limit, len(text))]
	}
	return text
}
