package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"postmq/core/catalog"
)

func declaredReference(t *testing.T) string {
	t.Helper()
	text, err := reference(catalog.Declared())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestEveryLinkHasOneHeading(t *testing.T) {
	t.Parallel()
	text := strings.ToLower(declaredReference(t))
	links := regexp.MustCompile(`\]\(#([^)]+)\)`).FindAllStringSubmatch(text, -1)
	if len(links) == 0 {
		t.Fatal("the reference has no links")
	}
	for _, link := range links {
		if count := strings.Count(text, "\n### "+strings.ReplaceAll(link[1], "-", " ")+"\n"); count != 1 {
			t.Errorf("#%s has %d headings", link[1], count)
		}
	}
}

func TestEveryCodeIsExplained(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/errors.md")
	if err != nil {
		t.Fatal(err)
	}
	codes := regexp.MustCompile("`POSTMQ_[A-Z_]+`").FindAllString(declaredReference(t), -1)
	if len(codes) == 0 {
		t.Fatal("the reference has no codes")
	}
	for _, code := range codes {
		if !strings.Contains(string(manual), "| "+code+" |") {
			t.Fatalf("docs/errors.md has no row for %s", code)
		}
	}
}
