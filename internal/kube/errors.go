package kube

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

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Class sorts failures by what to do about them.
type Class string

// The classes of failure.
const (
	NotFound  Class = "NotFound"
	Forbidden Class = "Forbidden"
	// Rejected is a request that the server will never accept as it is.
	Rejected Class = "Rejected"
	// Expired is a resource version that the server no longer has.
	Expired      Class = "Expired"
	Unauthorized Class = "Unauthorized"
	// Credentials is a credential plugin that is missing or that failed.
	Credentials Class = "CredentialPlugin"
	// Untrusted is a server whose certificate cannot be verified.
	Untrusted   Class = "Untrusted"
	Throttled   Class = "Throttled"
	Unavailable Class = "Unavailable"
	// Silent is a connection that stayed open and gave no answer.
	Silent Class = "Silent"
)

// Error is a failed request. Its message holds no credential.
type Error struct {
	Class Class
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
	message    string
}

func (e *Error) Error() string { return e.message }

// ClassOf returns the class of a failed request, or "" for any other error.
func ClassOf(err error) Class {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Class
	}
	return ""
}

// Lasting reports whether the same request would fail in the same way.
func (c Class) Lasting() bool { return c == NotFound || c == Forbidden || c == Rejected }

// Verdict is the end of a run that this failure stopped.
func (c Class) Verdict(message string) result.Verdict {
	switch c {
	case Unavailable, Silent, Throttled, Expired:
		return result.Verdict{Outcome: result.Unreachable, Reason: "APIUnreachable", Message: message}
	default:
		return result.Verdict{Outcome: result.Error, Reason: string(c), Message: message}
	}
}

func (c *Client) transportError(r request, err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	class, text := Unavailable, fmt.Sprintf("the API server at %s did not answer: %v", c.host, err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		class, text = Untrusted, fmt.Sprintf("the API server at %s is not trusted: %v", c.host, err)
	case strings.HasPrefix(err.Error(), "getting credentials: "): // client-go gives this no type.
		class, text = Credentials, pluginFailure(err.Error())
	case notJSON:
		text = fmt.Sprintf("the reply from %s is not a Kubernetes API server's", c.host)
	case errors.Is(err, context.DeadlineExceeded):
		class, text = Silent, fmt.Sprintf("the API server at %s did not answer a request to %s %s in time", c.host, r.verb, r.subject())
	case isNet && timeout.Timeout(), strings.Contains(err.Error(), "client connection lost"):
		class = Silent
	}
	return &Error{Class: class, message: c.redact(text)}
}

// pluginFailure leaves out a decoding error's detail, which quotes what the plugin printed.
func pluginFailure(text string) string {
	if strings.Contains(text, "decoding stdout") {
		return "the credential plugin did not print an ExecCredential"
	}
	return "the credential plugin failed: " + strings.TrimPrefix(text, "getting credentials: ")
}

func (c *Client) responseError(r request, response *http.Response) *Error {
	// A proxy's error page is not a Status, and may echo the request's headers, so it is not quoted.
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&status) != nil || status.Kind != "Status" {
		status = metav1.Status{}
	}
	failure := c.statusError(r, response.StatusCode, status.Message)
	if failure.Class == NotFound && status.Kind == "" && r.about.Resource.builtIn() {
		// Of a resource that every cluster has, only the wrong server or a proxy with no backend says this.
		failure.Class = Unavailable
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}

func (c *Client) statusError(r request, code int, detail string) *Error {
	if detail == "" {
		detail = http.StatusText(code)
	}
	class, text := Rejected, fmt.Sprintf("the API server at %s answered %d to a request to %s %s: %s", c.host, code, r.verb, r.subject(), detail)
	switch {
	case code == http.StatusNotFound:
		class = NotFound
	case code == http.StatusForbidden:
		class, text = Forbidden, fmt.Sprintf("not allowed to %s %s: %s", r.verb, r.subject(), detail)
	case code == http.StatusUnauthorized:
		class, text = Unauthorized, fmt.Sprintf("the API server at %s did not accept the credentials; they may have expired", c.host)
	case code == http.StatusGone:
		class = Expired
	case code == http.StatusTooManyRequests:
		class = Throttled
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout:
		class = Unavailable
	}
	return &Error{Class: class, message: c.redact(text)}
}

func (r request) subject() string {
	if r.about.Resource.Plural == "" {
		return r.path
	}
	return r.about.Subject()
}

// Subject names what the query reads as a Role would, such as "pods/log in namespace shop".
func (q Query) Subject() string {
	subject := q.Resource.String()
	if q.IsLog() {
		subject += "/log"
	}
	if q.Namespace != "" {
		subject += " in namespace " + q.Namespace
	}
	return subject
}

func (r Resource) builtIn() bool {
	return r.Plural != "" && (r.Group == "" || r.Group == "apps" || r.Group == "batch")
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
