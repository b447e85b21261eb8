package browsertest

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"postmq/web/webtest"
)

// Browser is one tab with a profile of its own. Each step fails the test if it
// cannot be done, and so does a script error or a breach of the page's CSP.
type Browser struct {
	t      testing.TB
	ctx    context.Context
	origin string
}

const patience = 90 * time.Second

// Open starts Chromium for a server. It stops when the test ends.
func Open(t testing.TB, origin string) *Browser {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium, or name it in CHROMIUM: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.WindowSize(desktop.width, desktop.height), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Nothing but the servers that the test started can be reached.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium refuses to start as root otherwise.
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	watched := make(chan struct{})
	t.Cleanup(func() { stop(); stopAllocator(); <-watched })

	b := &Browser{t: t, ctx: ctx, origin: origin}
	err = chromedp.Do(ctx)
	console := chromedp.Console(ctx)
	go func() {
		defer close(watched)
		for message, err := range console {
			if err != nil {
				return
			}
			if text := fmt.Sprint(message); strings.Contains(text, "Content Security Policy") || strings.Contains(text, "Uncaught") {
				t.Errorf("the browser reported: %s", text)
			}
		}
	}()
	b.check("start Chromium", err)
	return b
}

// OpenAs starts Chromium with a visitor's cookies, and so with their sign-in.
func OpenAs(t testing.TB, v *webtest.Visitor) *Browser {
	t.Helper()
	b := Open(t, v.URL)
	origin, err := url.Parse(v.URL)
	b.check("read the origin", err)
	for _, cookie := range v.HTTP.Jar.Cookies(origin) {
		_, err := chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: v.URL, Path: "/"})
		b.check("set a cookie", err)
	}
	return b
}

func (b *Browser) check(what string, err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	b.check(what, err)
	return value
}

// Eval runs a script in the page, waits for it if it is a promise, and returns its value.
func Eval[T any](b *Browser, script string) T {
	b.t.Helper()
	return run(b, "run "+script[:min(len(script), 80)], chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// Go opens a path of the server, or a whole URL.
func (b *Browser) Go(address string) *Browser {
	b.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.origin + address
	}
	run(b, "open "+address, chromedp.Navigate(address))
	return b
}

// find marks the last visible element of a kind whose text or label is this, and
// returns its selector. An open dialog hides the rest of the page.
func (b *Browser) find(kinds, text string) chromedp.CSS {
	b.t.Helper()
	found := Eval[bool](b, `(() => {
		document.querySelector("[data-found]")?.removeAttribute("data-found");
		const names = (e) => [e.innerText, e.ariaLabel, ...[...(e.labels ?? [])].map((l) => l.innerText)].map((s) => s?.trim().split("\n")[0]);
		const scope = document.querySelector(":popover-open") ?? document;
		const match = [...scope.querySelectorAll(`+strconv.Quote(kinds)+`)].findLast((e) => e.checkVisibility() && names(e).includes(`+strconv.Quote(text)+`));
		match?.setAttribute("data-found", "");
		return match !== undefined;
	})()`)
	if !found {
		b.t.Fatalf("nothing is called %q at %s, which shows:\n%s", text, b.Path(), b.Text("body"))
	}
	return "[data-found]"
}

// Fill types into the control with this label, or picks the option with this text.
func (b *Browser) Fill(label, value string) *Browser {
	b.t.Helper()
	control := b.find("input, textarea, select", label)
	picked := Eval[bool](b, `(() => {
		const control = document.querySelector("[data-found]");
		control.value = [...(control.options ?? [])].find((o) => o.text === `+strconv.Quote(value)+`)?.value ?? "";
		return control.options !== undefined;
	})()`)
	if !picked {
		run(b, "type into "+label, chromedp.SendKeys(control, value))
	}
	return b
}

// Press clicks a button, link, box or summary that stays on the page.
func (b *Browser) Press(text string) *Browser {
	b.t.Helper()
	run(b, "press "+text, chromedp.Click(b.find("button, a, summary, input", text)))
	return b
}

// Click clicks a button or a link, and waits for the page that it leads to.
func (b *Browser) Click(text string) *Browser {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, chromedp.Click(b.find("button, a", text)))
	b.check("click "+text, err)
	return b
}

// Path returns the page's path and query.
func (b *Browser) Path() string {
	b.t.Helper()
	return Eval[string](b, `location.pathname + location.search`)
}

// Text returns what the first element that matches shows.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return Eval[string](b, `document.querySelector(`+strconv.Quote(selector)+`).innerText`)
}

// Sees fails the test unless the page shows each text.
func (b *Browser) Sees(texts ...string) *Browser {
	b.t.Helper()
	shown := b.Text("body")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("%s does not show %q, but:\n%s", b.Path(), text, shown)
		}
	}
	return b
}

// Awaits waits for live refresh to bring a text.
func (b *Browser) Awaits(text string) *Browser {
	b.t.Helper()
	webtest.Eventually(b.t, "the page to show "+text, func() bool { return strings.Contains(b.Text("body"), text) })
	return b
}
