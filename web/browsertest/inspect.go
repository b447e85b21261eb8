package browsertest

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

type screen struct{ width, height int }

var desktop, phone = screen{1280, 760}, screen{390, 760}

// Inspect fails the test if, light or dark, on a desktop or a phone, the page
// scrolls sideways or axe-core finds a serious or critical violation.
func (b *Browser) Inspect(name string) *Browser {
	b.t.Helper()
	axe, err := os.ReadFile(filepath.Join("node_modules", "axe-core", "axe.min.js"))
	b.check("run npm --prefix web/browsertest ci", err)
	Eval[bool](b, string(axe)+";true")

	directory := os.Getenv("SCREENSHOTS")
	var pictures []image.Image
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		b.check("choose the colour scheme", err)
		for _, s := range []screen{phone, desktop} {
			run(b, "resize", chromedp.EmulateViewport(int64(s.width), int64(s.height)))
			for _, fault := range Eval[[]string](b, faults) {
				b.t.Errorf("%s, %s, %d px: %s", name, scheme, s.width, fault)
			}
			if directory != "" {
				picture, err := png.Decode(bytes.NewReader(run(b, "take a screenshot", chromedp.FullScreenshot(100))))
				b.check("read the screenshot", err)
				pictures = append(pictures, picture)
			}
		}
	}
	if directory != "" {
		var file bytes.Buffer
		b.check("encode the screenshots", png.Encode(&file, sheet(pictures)))
		b.check("save the screenshots", os.WriteFile(filepath.Join(directory, name+".png"), file.Bytes(), 0o600))
	}
	return b
}

const faults = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
	.filter((v) => v.impact === "serious" || v.impact === "critical")
	.map((v) => v.id + ": " + v.help + ": " + v.nodes[0].html.slice(0, 200))
	.concat(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []))`

// sheet lays out a row for each scheme: the phone's picture, cut to the height of the desktop's, beside it.
func sheet(pictures []image.Image) image.Image {
	const gap = 16
	height := pictures[1].Bounds().Dy() + gap
	all := image.NewRGBA(image.Rect(0, 0, phone.width+gap+desktop.width, 2*height))
	for i, picture := range pictures {
		corner := image.Pt(i%2*(phone.width+gap), i/2*height)
		draw.Draw(all, image.Rect(0, 0, picture.Bounds().Dx(), height-gap).Add(corner), picture, image.Point{}, draw.Src)
	}
	return all
}
