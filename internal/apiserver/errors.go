package apiserver

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func (c *Client) transportError(r request, err error) *kube.Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	class, text := kube.Unavailable, fmt.Sprintf("the API server at %s did not answer: %v", c.host, err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		class, text = kube.Untrusted, fmt.Sprintf("the API server at %s is not trusted: %v", c.host, err)
	case strings.HasPrefix(err.Error(), "getting credentials: "): // client-go gives this no type.
		class, text = kube.Credentials, pluginFailure(err.Error())
	case notJSON:
		text = fmt.Sprintf("the reply from %s is not a Kubernetes API server's", c.host)
	case errors.Is(err, context.DeadlineExceeded):
		class, text = kube.Silent, fmt.Sprintf("the API server at %s did not answer a request to %s %s in time", c.host, r.verb, r.subject())
	case isNet && timeout.Timeout(), strings.Contains(err.Error(), "client connection lost"):
		class = kube.Silent
	}
	return &kube.Error{Class: class, Message: c.redact(text)}
}

// pluginFailure leaves out a decoding error's detail, which quotes what the plugin printed.
func pluginFailure(text string) string {
	if strings.Contains(text, "decoding stdout") {
		return "the credential plugin did not print an ExecCredential"
	}
	return "the credential plugin failed: " + strings.TrimPrefix(text, "getting credentials: ")
}

func (c *Client) responseError(r request, response *http.Response) *kube.Error {
	// A proxy's error page is not a Status, and may echo the request's headers, so it is not quoted.
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&status) != nil || status.Kind != "Status" {
		status = metav1.Status{}
	}
	failure := c.statusError(r, response.StatusCode, status.Message)
	if failure.Class == kube.NotFound && status.Kind == "" && r.about.Resource.BuiltIn() {
		// Of a resource that every cluster has, only the wrong server or a proxy with no backend says this.
		failure.Class = kube.Unavailable
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}

func (c *Client) statusError(r request, code int, detail string) *kube.Error {
	if detail == "" {
		detail = http.StatusText(code)
	}
	class, text := kube.Rejected, fmt.Sprintf("the API server at %s answered %d to a request to %s %s: %s", c.host, code, r.verb, r.subject(), detail)
	switch {
	case code == http.StatusNotFound:
		class = kube.NotFound
	case code == http.StatusForbidden:
		class, text = kube.Forbidden, fmt.Sprintf("not allowed to %s %s: %s", r.verb, r.subject(), detail)
	case code == http.StatusUnauthorized:
		class, text = kube.Unauthorized, fmt.Sprintf("the API server at %s did not accept the credentials; they may have expired", c.host)
	case code == http.StatusGone:
		class = kube.Expired
	case code == http.StatusTooManyRequests:
		class = kube.Throttled
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout:
		class = kube.Unavailable
	}
	return &kube.Error{Class: class, Message: c.redact(text)}
}

func (r request) subject() string {
	if r.about.Resource.Plural == "" {
		return r.path
	}
	return r.about.Subject()
}

var bearerToken = regexp.MustCompile(`(?i)bearer\s+\S+`)

// shortestSecret keeps a test token such as "admin" from blanking the user name in a message.
const shortestSecret = 8

func (c *Client) redact(text string) string {
	for _, secret := range c.secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return bearerToken.ReplaceAllString(text, "Bearer [redacted]")
}
