//go:build browser

package reports

import (
	"bytes"
	"cmp"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/podstall/podstall/harness/results"
)

var pictureFile = flag.String("picture", "", "write the top of the report on -results to this PNG `file`")

// TestPicture makes the README's picture. docs/reports.md has the command.
func TestPicture(t *testing.T) {
	if *pictureFile == "" {
		t.Skip("this needs -results and -picture; see docs/reports.md")
	}
	run, err := results.Load(*runFolder)
	check(t, err)
	b := newBrowser(t)
	b.open(t, written(t, run, "html", Options{}))
	height := evaluate[int64](t, b, `Math.round(document.querySelector("#times .columns").getBoundingClientRect().bottom) + 8`)
	check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1200, height)))
	data, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	check(t, err)
	full, err := png.Decode(bytes.NewReader(data))
	check(t, err)

	// The commonest colours are enough for a page, at a third of the size.
	uses := map[color.Color]int{}
	for y := range full.Bounds().Dy() {
		for x := range full.Bounds().Dx() {
			uses[full.At(x, y)]++
		}
	}
	colors := slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int { return cmp.Compare(uses[b], uses[a]) })
	small := image.NewPaletted(full.Bounds(), colors[:min(len(colors), 256)])
	draw.Draw(small, small.Rect, full, image.Point{}, draw.Src)
	var out bytes.Buffer
	check(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, small))
	check(t, os.WriteFile(*pictureFile, out.Bytes(), 0o644))
}
