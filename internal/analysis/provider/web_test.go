package provider

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestWebRepliesWithAPath(t *testing.T) {
	checkExchanges(t, `{successCondition: result, provider: {web: {url: ADDRESS, jsonPath: "{$.items[*].v}"}}}`, map[string]exchange{
		"the first match": {200, `{"items":[{"v":2},{"v":3}]}`, Sample{Value: 2.0, Text: "2"}, ""},
		"text":            {201, `{"items":[{"v":"ok"}]}`, Sample{Value: "ok", Text: `"ok"`}, ""},
		"null":            {200, `{"items":[{"v":null}]}`, Sample{Text: "null"}, ""},
		"a null body":     {200, `null`, Sample{Text: "null", Missing: true}, ""},
		"no body":         {204, ``, Sample{Missing: true}, ""},
		"no such key":     {status: 200, body: `{}`, err: "matches nothing"},
		"no items":        {status: 200, body: `{"items":[]}`, err: "matches nothing"},
		"a login page":    {status: 200, body: `<html>`, err: "is not JSON"},
		"an error":        {status: 503, body: `{"items":[{"v":true}]}`, err: "answered 503 Service Unavailable"},
	})
}

func TestWebRepliesWithARange(t *testing.T) {
	checkExchanges(t, `{successCondition: result, provider: {web: {url: ADDRESS, jsonPath: "{range $.items[*]}{@}{end}"}}}`, map[string]exchange{
		"the first item": {200, `{"items":[2,3]}`, Sample{Value: 2.0, Text: "2"}, ""},
		"a null item":    {200, `{"items":[null]}`, Sample{Text: "null"}, ""},
	})
	checkExchanges(t, `{successCondition: result, provider: {web: {url: ADDRESS, jsonPath: "{range $.items[*]}{range @}{.v}{end}{end}"}}}`, map[string]exchange{
		"a null item": {status: 200, body: `{"items":[null]}`, err: "matches nothing"},
	})
}

func TestWebRepliesWithNoPath(t *testing.T) {
	checkExchanges(t, `{successCondition: result, provider: {web: {url: ADDRESS}}}`, map[string]exchange{
		"JSON": {200, `{"ok": true}`, Sample{Value: map[string]any{"ok": true}, Text: `{"ok":true}`}, ""},
		"text": {200, "OK\n", Sample{Value: "OK", Text: "OK", NotJSON: true}, ""},
	})
}

func TestWebWithNoConditionsGoesByTheStatus(t *testing.T) {
	checkExchanges(t, `provider: {web: {url: ADDRESS}}`, map[string]exchange{
		"no content": {204, "", Sample{Phase: result.PhaseSuccessful}, ""},
		"not found":  {status: 404, err: "answered 404 Not Found"},
	})
}

func TestWebRequest(t *testing.T) {
	server := serve(t, answering(http.StatusOK, "{}"))
	_, err := measureOnce(t, `provider: {web: {url: "ADDRESS/check?b=2&a=1", method: PUT, jsonBody: {deep: [1]}}}`, server.URL)
	require.NoError(t, err)
	request := server.last()
	assert.Equal(t, `PUT /check?b=2&a=1 application/json {"deep":[1]}`, request.Method+" "+request.RequestURI+" "+request.Header.Get("Content-Type")+" "+request.body)
}
