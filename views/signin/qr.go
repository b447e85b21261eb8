package signin

import (
	"errors"
	"fmt"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// QRCode is a QR code as the attributes of an SVG.
type QRCode struct {
	viewBox, path string
}

// quietZone is the light margin that scanners need, in modules.
const quietZone = 4

// NewQRCode encodes a text.
func NewQRCode(text string) (QRCode, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return QRCode{}, errors.New("the text does not fit a QR code") // The library's error repeats the text.
	}
	size := code.Bounds().Dx()
	var path strings.Builder
	for y := range size {
		for x := range size {
			if code.At(x, y) == color.Black {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+quietZone, y+quietZone)
			}
		}
	}
	return QRCode{viewBox: fmt.Sprintf("0 0 %[1]d %[1]d", size+2*quietZone), path: path.String()}, nil
}
