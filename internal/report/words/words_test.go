package words_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0s", 2.6: "3s", 10: "10s", 600: "10m", 630: "10m30s", 3600: "1h", 3610: "1h0m10s", 4200: "1h10m"} {
		assert.Equal(t, want, words.Seconds(seconds))
	}
}

func TestChart(t *testing.T) {
	for values, want := range map[string]string{
		"0 1 7":               "▁▂█",
		"[0.1,9] [0.2,0]":     "▁█",
		"5 5":                 "▄▄",
		"1 NaN [] [+Inf] 2":   "▁···█",
		"-1.7e308 0 1.7e308":  "▁▅█",
		`true {"ok":1}`:       "",
		"99 99 0 1 2 3 4 5 7": "▁▂▃▄▅▆█",
	} {
		var metric result.Metric
		for value := range strings.FieldsSeq(values) {
			metric.Measurements = append(metric.Measurements, result.Measurement{Value: value})
		}
		assert.Equal(t, want, words.Chart(&metric, 7), values)
	}
}

func TestLatestKeepsFourSignificantDecimals(t *testing.T) {
	metric := result.Metric{Measurements: []result.Measurement{{Value: "[0.008440975134566046,1234567.5,1.2345678e-09]"}}}
	assert.Equal(t, "[0.008440,1234567.5,1.2345e-09]", words.Latest(&metric))
}

func TestFitAndPadCountTerminalCells(t *testing.T) {
	assert.Equal(t, "abcde…xyz", words.Fit("abcdefghijxyz", 9))
	assert.Equal(t, "日本…す", words.Fit("日本語の名前です", 9))
	assert.Equal(t, "cafe\u0301", words.Fit("cafe\u0301", 4))
	assert.Equal(t, "日本  ", words.Pad("日本", 6))
}
