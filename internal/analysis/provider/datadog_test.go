package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func askDatadog(t *testing.T, settings string, status int, body string) (*stub, Sample, error) {
	server := serve(t, answering(status, body))
	t.Setenv("DD_ADDRESS", server.URL)
	t.Setenv("DD_API_KEY", "the-api-key")
	t.Setenv("DD_APP_KEY", "the-app-key")
	sample, err := measureOnce(t, "provider: {datadog: "+settings+"}", "")
	return server, sample, err
}

func checkDatadogExchanges(t *testing.T, settings string, exchanges map[string]exchange) {
	exchanges["wrong key"] = exchange{status: 403, body: `{"errors":["Forbidden"]}`, err: `answered 403 Forbidden: {"errors":["Forbidden"]}`}
	exchanges["rate limit"] = exchange{status: 429, body: `{"errors":["Too many requests"]}`, err: "answered 429"}
	exchanges["not JSON"] = exchange{status: 200, body: `<html>`, err: "did not answer as Datadog does"}
	for name, e := range exchanges {
		t.Run(name, func(t *testing.T) {
			_, sample, err := askDatadog(t, settings, e.status, e.body)
			e.check(t, sample, err)
		})
	}
}

func TestDatadogV1Replies(t *testing.T) {
	series := func(points string) string {
		return `{"status":"ok","res_type":"time_series","series":[{"metric":"m","scope":"*","pointlist":` + points + `}]}`
	}
	checkDatadogExchanges(t, "{query: q}", map[string]exchange{
		"the last point": {200, series(`[[1700000000000.0,1],[1700000020000.0,0.25]]`), Sample{Value: 0.25, Text: "0.25"}, ""},
		"a null point":   {200, series(`[[1700000000000.0,null]]`), Sample{Text: "null"}, ""},
		"no points":      {200, series(`[]`), Sample{Text: "[]"}, ""},
		"no series":      {200, `{"status":"ok","series":[]}`, Sample{Text: "[]"}, ""},
		"bad query":      {status: 200, body: `{"status":"error","error":"Error parsing query","series":[]}`, err: "Error parsing query"},
	})
}

func TestDatadogV2Replies(t *testing.T) {
	columns := func(list string) string {
		return `{"data":{"type":"scalar_response","attributes":{"columns":[` + list + `]}}}`
	}
	checkDatadogExchanges(t, "{apiVersion: v2, query: q}", map[string]exchange{
		"a number":   {200, columns(`{"name":"query","type":"number","values":[0.25],"meta":{"unit":null}}`), Sample{Value: 0.25, Text: "0.25"}, ""},
		"null":       {200, columns(`{"type":"number","values":[null]}`), Sample{Text: "null"}, ""},
		"no values":  {200, columns(`{"type":"number","values":[]}`), Sample{Text: "[]"}, ""},
		"no columns": {200, columns(``), Sample{Text: "[]"}, ""},
		"groups":     {status: 200, body: columns(`{"type":"group","values":[["a"]]},{"type":"number","values":[1]}`), err: "a value for each group"},
		"bad query":  {status: 200, body: `{"errors":"bad formula",` + columns(``)[1:], err: "failed in Datadog: bad formula"},
	})
}

func TestDatadogV1Request(t *testing.T) {
	server, _, err := askDatadog(t, `{query: "avg:errors{app:web}"}`, http.StatusOK, "{}")
	require.NoError(t, err)
	request := server.last()
	to, err := strconv.Atoi(request.URL.Query().Get("to"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("GET /api/v1/query?from=%d&query=avg%%3Aerrors%%7Bapp%%3Aweb%%7D&to=%d", to-300, to), request.Method+" "+request.RequestURI)
	assert.Equal(t, "the-api-key the-app-key", request.Header.Get("DD-API-KEY")+" "+request.Header.Get("DD-APPLICATION-KEY"))
}

func TestDatadogV2Request(t *testing.T) {
	for settings, want := range map[string]string{
		"query: q": `"formulas": [], "queries": [{"name": "query", "query": "q", "aggregator": "last", "data_source": "metrics"}]`,
		"queries: {b: all, a: bad}, formula: a/b, aggregator: sum": `"formulas": [{"formula": "a/b"}], "queries": [
			{"name": "a", "query": "bad", "aggregator": "sum", "data_source": "metrics"},
			{"name": "b", "query": "all", "aggregator": "sum", "data_source": "metrics"}]`,
	} {
		server, _, err := askDatadog(t, "{apiVersion: v2, interval: 1m, "+settings+"}", http.StatusOK, "{}")
		require.NoError(t, err)
		request := server.last()
		var sent scalarRequest
		require.NoError(t, json.Unmarshal([]byte(request.body), &sent))
		to := sent.Data.Attributes.To
		assert.Equal(t, "POST /api/v2/query/scalar", request.Method+" "+request.RequestURI)
		assert.JSONEq(t, fmt.Sprintf(`{"data": {"type": "scalar_request", "attributes": {"from": %d, "to": %d, %s}}}`, to-60_000, to, want), request.body)
	}
}

func TestDatadogKeysFromASecret(t *testing.T) {
	t.Setenv("DD_API_KEY", "")
	fallback := serve(t, answering(http.StatusOK, "{}"))
	t.Setenv("DD_ADDRESS", fallback.URL)
	server := serve(t, answering(http.StatusOK, "{}"))
	keys := func(key string) map[string][]byte {
		return map[string][]byte{"address": []byte(server.URL), "api-key": []byte(key + "\n"), "app-key": []byte("app-key")}
	}
	secrets := map[string]map[string][]byte{
		"shop/datadog":          {"api-key": []byte("the agent's, with no app-key")},
		"argo-rollouts/datadog": keys("controller-default"),
		"shop/keys-only":        {"api-key": []byte("api-key"), "app-key": []byte("app-key")},
		"shop/team":             keys("own-team"),
		"argo-rollouts/team":    keys("controller-team"),
		"argo-rollouts/central": keys("controller-central"),
	}
	for ref, want := range map[string]string{
		"{}": "controller-default", "{name: team, namespaced: true}": "own-team", "{name: team}": "own-team", "{name: central}": "controller-central",
	} {
		env := withSecrets(t, secrets)
		source, err := build(t, env, "provider: {datadog: {query: q, secretRef: "+ref+"}}", "")
		require.NoError(t, err, ref)
		_, err = source.Measure(t.Context())
		require.NoError(t, err, ref)
		assert.Equal(t, want, server.last().Header.Get("DD-API-KEY"), ref)
		assert.Equal(t, "*****", env.Redactor.Text(want), ref)
	}
	source, err := build(t, withSecrets(t, secrets), "provider: {datadog: {query: q, secretRef: {name: keys-only}}}", "")
	require.NoError(t, err)
	built, ok := source.(*datadog)
	require.True(t, ok)
	assert.Equal(t, fallback.URL, built.address.String(), "it is not asked, since a wrong address would be Datadog's own")

	_, err = build(t, withSecrets(t, secrets), "provider: {datadog: {query: q, secretRef: {name: central, namespaced: true}}}", "")
	assert.EqualError(t, err, "no Secret central with api-key and app-key was found in namespace shop")
	_, err = build(t, offline(), "provider: {datadog: {query: q}}", "")
	assert.ErrorContains(t, err, "DD_API_KEY and DD_APP_KEY are not both set")
}
