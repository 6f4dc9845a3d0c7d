package render

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// maxSlackLine keeps a section within Slack's 3,000 characters, since escaping makes five of one at most:
	// https://docs.slack.dev/tools/node-slack-sdk/reference/types/interfaces/PlainTextElement
	maxSlackLine = 600
	// maxSlackTargets keeps a message short, and far below Slack's 50 blocks.
	maxSlackTargets = 5
)

// JSONWithoutLogs is [JSON] for a reader outside the pipeline.
func JSONWithoutLogs(r *result.Result) ([]byte, error) {
	return JSON(new(mapStrings(*r, func(field, text string) string {
		if field == "LogTail" {
			return ""
		}
		return text
	})))
}

type slackMessage struct {
	// Text is shown in a push notification, and by the chat servers that take Slack's format without its blocks.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// Slack is the verdict as a message for an incoming webhook. All of it is plain text, and none is from a log.
func Slack(r *result.Result) ([]byte, error) {
	s := summarize(r)
	header := words.OutcomeTone(r.Outcome).Emoji() + " " + string(r.Outcome)
	message := slackMessage{Blocks: []slackBlock{plainBlock("header", header)}}
	texts := []string{header}
	for _, line := range s.slackLines() {
		escaped := escapeSlack(safe.Line(line, maxSlackLine))
		if escaped != "" {
			message.Blocks = append(message.Blocks, plainBlock("section", escaped))
			texts = append(texts, escaped)
		}
	}
	// Other chat servers read mentions and Markdown links in this field. A zero-width space breaks both.
	message.Text = strings.NewReplacer("@", "@\u200b", "](", "]\u200b(", "][", "]\u200b[").Replace(strings.Join(texts, "\n"))
	return json.Marshal(message)
}

func (s summary) slackLines() []string {
	lines := append([]string{s.headline(), s.serving().sentence()}, s.actionLines(maxSlackTargets)...)
	restorable := filter(s.toRestore(), func(t namedTarget) bool { return t.RollbackCommand != "" })
	for _, target := range restorable[:min(len(restorable), maxSlackTargets)] {
		command := phrase.Join("; ", target.BeforeRollbackCommand, target.RollbackCommand, target.AfterRollbackCommand)
		// Half a command is worse than none.
		if line := "To roll back: " + command; len(line) <= maxSlackLine {
			lines = append(lines, line)
		}
	}
	if len(restorable) > maxSlackTargets {
		lines = append(lines, "The run's summary has the rollback commands of the other targets.")
	}
	return slices.Compact(append(lines, s.footer()))
}

func plainBlock(kind, text string) slackBlock {
	return slackBlock{Type: kind, Text: slackText{Type: "plain_text", Text: text}}
}

// escapeSlack disarms the characters of which Slack's mentions and links are made.
func escapeSlack(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
