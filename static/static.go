// Package static holds the dashboard's assets. app.css is built from src/app.css
// and committed, so that building PostMQ needs Go alone. The icons are Lucide's.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"sync"
)

//go:generate npm --prefix src install --no-save --ignore-scripts --silent
//go:generate npm --prefix src run --silent build

// FS holds the files that are served under /static/.
//
//go:embed app.css app.js logo.svg
var FS embed.FS

//go:embed icons/*.svg
var icons embed.FS

var version = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, name := range []string{"app.css", "app.js", "logo.svg"} {
		hash.Write(must(FS.ReadFile(name)))
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// URL returns an asset's address. It changes with the assets, so that a browser
// may keep them for ever.
func URL(name string) string { return "/static/" + name + "?v=" + version() }

// Icon returns an icon's SVG.
func Icon(name string) string { return string(must(icons.ReadFile("icons/" + name + ".svg"))) }

func must(content []byte, err error) []byte {
	if err != nil {
		panic(err) // The names are constants of the program.
	}
	return content
}
