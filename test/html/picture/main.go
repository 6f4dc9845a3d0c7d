// Picture draws the HTML report of a result file as a PNG image.
package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log"
	"os"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/test/html"
)

const width = 880

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: picture RESULT.json PICTURE.png")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(resultFile, pictureFile string) error {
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
	picture, err = shrink(picture)
	if err != nil {
		return err
	}
	return os.WriteFile(pictureFile, picture, 0o666)
}

// shrink keeps the 256 most common colors of a PNG image, which is plenty for text on flat backgrounds.
func shrink(picture []byte) ([]byte, error) {
	full, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	bounds := full.Bounds()
	counts := map[color.Color]int{}
	var colors color.Palette
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			pixel := full.At(x, y)
			if counts[pixel] == 0 {
				colors = append(colors, pixel)
			}
			counts[pixel]++
		}
	}
	slices.SortStableFunc(colors, func(a, b color.Color) int { return counts[b] - counts[a] })
	small := image.NewPaletted(bounds, colors[:min(len(colors), 256)])
	draw.Draw(small, bounds, full, bounds.Min, draw.Src)
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	err = encoder.Encode(&out, small)
	return out.Bytes(), err
}
