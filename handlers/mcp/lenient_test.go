package mcp

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
)

type sample struct {
	Text    *string   `json:"text"`
	ID      *core.ID  `json:"id"`
	Count   *int      `json:"count"`
	Share   float64   `json:"share"`
	Flag    bool      `json:"flag"`
	Payload core.JSON `json:"payload" is:"required"`
	Extra   core.JSON `json:"extra"`
	Tags    []string  `json:"tags"`
	Items   []struct {
		Count   int       `json:"count"`
		Payload core.JSON `json:"payload" is:"required"`
	} `json:"items"`
}

var sampleType = reflect.TypeFor[sample]()

const unchanged = "unchanged"

var rewrites = []struct{ name, given, want string }{
	{"no arguments", ``, ``},
	{"null arguments", ` null `, ``},
	{"arguments in a string", `"{\"count\":\"1\"}"`, `{"count":1}`},
	{"scalars in strings", `{"count":" 890 ","share":"0.5","flag":"True"}`, `{"count":890,"share":0.5,"flag":true}`},
	{"a whole float", `{"count":5.0}`, `{"count":5}`},
	{"a fraction", `{"count":5.5}`, unchanged},
	{"a float too large to be exact", `{"count":9007199254740993.0}`, unchanged},
	{"a word for a number", `{"count":"five","flag":"yes"}`, unchanged},
	{"a second field smuggled in", `{"count":"1,\"flag\":true"}`, unchanged},
	{"empty optionals", `{"count":"","flag":null,"tags":"","items":"null","extra":null,"share":1}`, `{"share":1}`},
	{"empty means clear", `{"text":"","id":""}`, unchanged},
	{"a string stays a string", `{"text":"{\"a\":1}","tags":["1","true"]}`, unchanged},
	{"an array in a string", `{"items":"[{\"count\":\"2\"},\"{}\"]"}`, `{"items":[{"count":2},{}]}`},
	{"Gemini's key", `{"wait_for_previous":true,"count":1}`, `{"count":1}`},
	{"an unknown key", `{"cuont":"1"}`, unchanged},
	{"a repeated key", `{"count":1,"count":2}`, unchanged},
	{"a payload in a string", `{"payload":"{\"n\":9007199254740993}"}`, `{"payload":{"n":9007199254740993}}`},
	{"a payload in two strings", `{"payload":"\"{}\""}`, unchanged},
	{"a payload that is text", `{"payload":"{not json"}`, unchanged},
	{"a payload that is an array as text", `{"payload":"[1]"}`, unchanged},
	{"a payload that is a number as text", `{"payload":"1"}`, unchanged},
	{"an empty payload", `{"payload":"","items":[{"payload":null}]}`, unchanged},
	{"inside a payload", `{"payload":{"count": "1", "wait_for_previous":"","x":5.0,"s":"{}\u0000"}}`, unchanged},
	{"invalid UTF-8", "{\"payload\":\"{\\\"a\\\":\\\"\xff\\\"}\"}", unchanged},
	{"not an object", `[1]`, unchanged},
	{"cut short", `{"count":"1",`, unchanged},
}

func TestLenient(t *testing.T) {
	t.Parallel()
	for _, c := range rewrites {
		if c.want == unchanged {
			c.want = c.given
		}
		if got := lenient(sampleType, []byte(c.given)); string(got) != c.want {
			t.Errorf("%s: %s became %s, want %s", c.name, c.given, got, c.want)
		}
	}
}

func FuzzLenient(f *testing.F) {
	for _, c := range rewrites {
		f.Add([]byte(c.given))
	}
	f.Fuzz(func(t *testing.T, given []byte) {
		got := lenient(sampleType, bytes.Clone(given))
		if !jsontext.Value(given).IsValid() || len(got) == 0 {
			return
		}
		if !jsontext.Value(got).IsValid() {
			t.Fatalf("%s became invalid: %s", given, got)
		}
		var before, after sample
		if json.Unmarshal(given, &before) != nil {
			return
		}
		if err := json.Unmarshal(got, &after); err != nil {
			t.Fatalf("%s had the right types, but %s has not: %v", given, got, err)
		}
		if before.Payload.Kind() != '"' && !bytes.Equal(before.Payload, after.Payload) {
			t.Fatalf("the payload %s became %s", before.Payload, after.Payload)
		}
		if !reflect.DeepEqual(before.Text, after.Text) || !reflect.DeepEqual(before.Count, after.Count) {
			t.Fatalf("%s changed its meaning as %s", given, got)
		}
	})
}
