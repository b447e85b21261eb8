package core

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// sampleInput has a field of every kind.
type sampleInput struct {
	Name    string   `json:"name" is:"name" max:"8"`
	Note    *string  `json:"note" max:"20"`
	Level   string   `json:"level" enum:"low,high"`
	Count   *int     `json:"count" range:"0,10"`
	Share   float64  `json:"share" range:"0,1"`
	Urgent  bool     `json:"urgent"`
	ID      ID       `json:"id"`
	At      Time     `json:"at"`
	Payload JSON     `json:"payload,omitzero" max:"500"`
	Tags    []string `json:"tags" max:"3"`
	Items   []struct {
		Key string `json:"key" is:"required"`
	} `json:"items" max:"3"`
}

func readSample(input Input) (in sampleInput, err error) {
	if err = input.decode(Spec{}, reflect.ValueOf(&in).Elem()); err == nil {
		err = checkStruct(reflect.ValueOf(&in).Elem())
	}
	return in, err
}

var badBodies = map[string]string{
	`{`:                          "body",
	`[]`:                         "body",
	`{} {}`:                      "body",
	`{"title": 1}`:               "title",
	`{"name": 1}`:                "name",
	`{"name": "a b"}`:            "name",
	`{"name": "a", "name": "b"}`: "name",
	`{"note": "a\u0000"}`:        "note",
	"{\"note\": \"\xff\"}":       "note",
	`{"level": "middle"}`:        "level",
	`{"count": 11}`:              "count",
	`{"count": 1e300}`:           "count",
	`{"items": [` + strings.Repeat(`{"key": 1},`, 5000) + `{}]}`: "items",
	`{"count": 1.5}`:                      "count",
	`{"id": "nothing"}`:                   "id",
	`{"at": "2027-01-02"}`:                "at",
	`{"tags": ["a", 1]}`:                  "tags[1]",
	`{"items": [{"key": "a"}, {}]}`:       "items[1].key",
	`{"items": [{"key": "a", "yek": 1}]}`: "items[0].yek",
	`{"payload": ` + strings.Repeat("[", 65) + strings.Repeat("]", 65) + `}`: "payload",
}

func TestBadInputIsRefusedByItsField(t *testing.T) {
	t.Parallel()
	for body, field := range badBodies {
		_, err := readSample(Input{Body: []byte(body)})
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != MalformedRequest || refusal.Details.Field != field {
			t.Errorf("%s gave %v, want a refusal of %s", body, err, field)
		}
	}
}

func TestInputAsPeopleTypeItEqualsCleanInput(t *testing.T) {
	t.Parallel()
	id := NewID(testEpoch).String()
	want, err := readSample(Input{Body: []byte(`{"name":"bob","level":"high","count":0,"urgent":true,"id":"` + id + `","at":"2027-01-02T09:44:00.000Z"}`)})
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []Input{
		{Body: []byte("\uFEFF{\r\n" + `"name":" Bob ","note":null,"level":"HIGH","count":0.0,"urgent":true,"id":"` + strings.ToLower(id) + `","at":"2027-01-02t10:44:00+01:00"}`)},
		{Params: []Param{{"name", "BOB"}, {"level", " High"}, {"count", " 0"}, {"share", ""}, {"urgent", "True"}, {"id", id + " "}, {"at", "2027-01-02 10:44:00 01:00"}}},
	} {
		if got, err := readSample(input); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s %v gave %+v, %v", input.Body, input.Params, got, err)
		}
	}
}

// FuzzInput checks that input is either refused by name, or accepted in a form
// that can be stored and that is accepted again unchanged.
func FuzzInput(f *testing.F) {
	for body := range badBodies {
		f.Add([]byte(body), "tags", "a")
	}
	f.Add([]byte(`{"name":"Bob","payload":[9007199254740993,"\u0000"],"items":[{"key":"k"}]}`), "count", "3")
	f.Add([]byte(`{"at":"2027-01-02T09:44:00Z"}`), "payload", `{"a":1}`)
	f.Add([]byte(nil), "\xff", "NaN")
	f.Fuzz(func(t *testing.T, body []byte, name, value string) {
		in, err := readSample(Input{Body: body, Params: []Param{{name, value}}})
		if err != nil {
			refusal, ok := errors.AsType[*Error](err)
			if !ok || refusal.Code.Status/100 != 4 || refusal.Details == nil || !utf8.ValidString(refusal.Message+refusal.Details.Field) {
				t.Fatalf("not a refusal that can be shown: %#v", err)
			}
			return
		}
		if text := ValueOr(in.Note, "") + strings.Join(in.Tags, ""); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			t.Fatalf("PostgreSQL would refuse %q", text)
		}
		first, err := Marshal(in)
		if err != nil {
			t.Fatal(err)
		}
		again, err := readSample(Input{Body: first})
		if second, _ := Marshal(again); err != nil || string(second) != string(first) {
			t.Fatalf("%s became %s, %v", first, second, err)
		}
	})
}
