//go:build browser

package browsertest_test

import (
	"testing"

	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestAnUnknownAddressIsAPage(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	browsertest.OpenAs(t, s.Workspace().Owner()).Go("/nowhere").Sees("There is no page at this address").Inspect("not-found")
}
