// Picture draws the HTML report of a result file as a PNG image.
package main

import (
	"context"
	"encoding/base64"
	"log"
	"os"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/test/html"
)

const width = 880

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: picture RESULT.json PICTURE.png")
	}
	if err := draw(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func draw(resultFile, pictureFile string) error {
	r, err := html.ReadResult(resultFile)
	if err != nil {
		return err
	}
	page, err := render.HTML(r)
	if err != nil {
		return err
	}
	browser, closeBrowser := html.NewBrowser(context.Background())
	defer closeBrowser()
	url := "data:text/html;base64," + base64.StdEncoding.EncodeToString(page)
	if err := html.Show(browser, url, "light", width); err != nil {
		return err
	}
	picture, err := html.Screenshot(browser)
	if err != nil {
		return err
	}
	return os.WriteFile(pictureFile, picture, 0o666)
}
