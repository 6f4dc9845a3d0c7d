package apiserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	maxErrorBody = 64 << 10
	// client-go gives these two errors no type.
	pluginErrorPrefix  = "getting credentials: "
	lostConnectionText = "client connection lost"
)

func (c *Client) failure(class kube.Class, message string) *kube.Error {
	return &kube.Error{Class: class, Message: c.redactor.Text(message)}
}

// transportError classifies a request that got no reply, or only part of one.
func (c *Client) transportError(r request, err error) *kube.Error {
	if classified, ok := errors.AsType[*kube.Error](err); ok {
		return classified
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	server := "the API server at " + c.host
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	pluginError, fromPlugin := strings.CutPrefix(err.Error(), pluginErrorPrefix)
	netError, isNetError := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		return c.failure(kube.Untrusted, fmt.Sprintf("%s is not trusted: %v", server, err))
	case fromPlugin:
		return c.failure(kube.Credentials, pluginFailure(pluginError))
	case errors.Is(err, context.DeadlineExceeded):
		return c.failure(kube.Silent, fmt.Sprintf("%s did not answer a request to %s %s in time", server, r.verb, r.subject()))
	case isNetError && netError.Timeout(), strings.Contains(err.Error(), lostConnectionText):
		return c.failure(kube.Silent, fmt.Sprintf("%s did not answer: %v", server, err))
	default:
		return c.failure(kube.Unavailable, fmt.Sprintf("%s did not answer: %v", server, err))
	}
}

// readError classifies a successful reply whose body could not be read or decoded.
func (c *Client) readError(r request, body *bodyReader, err error) *kube.Error {
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case body.broken != nil:
		return c.transportError(r, body.broken)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return c.transportError(r, err)
	case notJSON:
		return c.failure(kube.Unavailable, fmt.Sprintf("the reply from %s is not a Kubernetes API server's", c.host))
	default:
		return c.failure(kube.Malformed, fmt.Sprintf("the reply from %s to a request to %s %s has an unexpected shape: %s",
			c.host, r.verb, r.subject(), kube.DescribeShape(err)))
	}
}

// responseError classifies a reply with an error status.
func (c *Client) responseError(r request, response *http.Response) *kube.Error {
	var status metav1.Status
	err := json.NewDecoder(io.LimitReader(response.Body, maxErrorBody)).Decode(&status)
	if err != nil || status.Kind != "Status" {
		// A proxy's error page may echo the request's headers, so it is not quoted.
		status = metav1.Status{}
	}
	failure := c.statusError(r, response.StatusCode, status.Message)
	failure.Conflict = response.StatusCode == http.StatusConflict
	if failure.Class == kube.NotFound && status.Kind == "" && r.query.Resource.BuiltIn() {
		// Every cluster serves this resource, so the 404 is from the wrong server or a proxy with no backend.
		failure.Class = kube.Unavailable
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}

func (c *Client) statusError(r request, code int, detail string) *kube.Error {
	detail = cmp.Or(detail, http.StatusText(code))
	server := "the API server at " + c.host
	message := fmt.Sprintf("%s answered %d to a request to %s %s: %s", server, code, r.verb, r.subject(), detail)
	switch {
	case code == http.StatusNotFound:
		return c.failure(kube.NotFound, message)
	case code == http.StatusForbidden:
		return c.failure(kube.Forbidden, fmt.Sprintf("not allowed to %s %s: %s", r.verb, r.subject(), detail))
	case code == http.StatusUnauthorized:
		return c.failure(kube.Unauthorized, server+" did not accept the credentials; they may have expired")
	case code == http.StatusGone:
		return c.failure(kube.Expired, message)
	case code == http.StatusTooManyRequests:
		return c.failure(kube.Throttled, message)
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout:
		return c.failure(kube.Unavailable, message)
	default:
		return c.failure(kube.Rejected, message)
	}
}
