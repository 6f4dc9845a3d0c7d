// Package html shows the HTML report in headless Chromium, for its tests and for the README's picture.
package html

import (
	"context"
	"encoding/json"
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// NewBrowser returns a context for a browser that can reach only loopback. The browser is the one that CHROMIUM
// names, or else the Chromium or Chrome on the PATH.
func NewBrowser(ctx context.Context) (context.Context, context.CancelFunc) {
	return chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(
		chromedp.ExecPath(os.Getenv("CHROMIUM")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	))
}

// Show opens a page in a window of the given width. The theme is "light" or "dark".
func Show(browser context.Context, url, theme string, width int64) error {
	media := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	}
	if _, err := chromedp.Call(browser, emulation.SetEmulatedMedia, media); err != nil {
		return err
	}
	// The window is low, so that a picture of the whole page ends where the page does.
	return chromedp.Do(browser, chromedp.EmulateViewport(width, 300), chromedp.Navigate(url))
}

// Screenshot returns the whole page as a PNG image.
func Screenshot(browser context.Context) ([]byte, error) {
	const lossless = 100
	return chromedp.Run(browser, chromedp.FullScreenshot(lossless))
}

// ReadResult reads a result file.
func ReadResult(path string) (*result.Result, error) {
	document, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r result.Result
	return &r, json.Unmarshal(document, &r)
}
