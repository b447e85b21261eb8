package workspace

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Hints describe a caller's installation. None is stored, and one that
// cannot be read counts as unknown, and so hides nothing.
type Hints struct {
	Client     string     `json:"client" doc:"The program that you run in, such as claude-code."`
	KitVersion string     `json:"kit_version" doc:"The client kit's version, as X.Y.Z."`
	Components Components `json:"components" doc:"The kit's parts, as id:X.Y.Z joined by commas. An object of ids and versions is accepted too."`
	Partial    bool       `json:"partial" doc:"The installation is incomplete, so its kit_version proves nothing."`
}

// Components lists a kit's parts, as "wake:1.6.0,usage:1.2.0".
type Components string

// UnmarshalJSONFrom also reads an object, which is how the kit's own file has them.
func (c *Components) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	var versions map[string]jsontext.Value
	if err := json.UnmarshalDecode(dec, &versions); err != nil {
		return err
	}
	var pairs []string
	for id, version := range versions {
		pairs = append(pairs, id+":"+strings.Trim(string(version), `"`))
	}
	slices.Sort(pairs)
	*c = Components(strings.Join(pairs, ","))
	return nil
}

// find returns a part's version if it is listed, and whether the list could be read.
func (c Components) find(id string) (version string, listed, legible bool) {
	legible = true
	for pair := range strings.SplitSeq(string(c), ",") {
		name, version, ok := strings.Cut(pair, ":")
		if strings.EqualFold(strings.TrimSpace(name), id) {
			return version, true, true
		}
		legible = legible && ok
	}
	return "", false, legible
}

// parseVersion returns four numbers, or nil. The client kit sends from one to four, so 1.6 is 1.6.0.0.
func parseVersion(text string) []uint64 {
	numbers := make([]uint64, 4)
	for i, part := range strings.SplitN(strings.TrimPrefix(strings.TrimSpace(text), "v"), ".", len(numbers)) {
		var err error
		if numbers[i], err = strconv.ParseUint(part, 10, 64); err != nil {
			return nil
		}
	}
	return numbers
}

const (
	appliesYes      = "yes"
	appliesPossibly = "possibly"
	appliesNot      = "no"
)

// judge says whether an advisory applies to the installation, and why.
func (h Hints) judge(a Announcement) (applies, reason string) {
	var aims, unknown []string
	if a.Client != "" {
		aims = append(aims, "the client "+a.Client)
		if client := strings.TrimSpace(h.Client); client == "" {
			unknown = append(unknown, "client")
		} else if !strings.EqualFold(client, a.Client) {
			return appliesNot, ""
		}
	}

	if a.Component != "" || a.FixedIn != "" {
		aim, hint, version, present := "the kit", "kit_version", h.KitVersion, !h.Partial
		if a.Component != "" {
			var legible bool
			aim, hint = "the component "+a.Component, "components"
			if version, present, legible = h.Components.find(a.Component); !present && legible && !h.Partial {
				return appliesNot, ""
			}
		}
		installed := parseVersion(version)
		if a.FixedIn != "" {
			aim += " before " + a.FixedIn
		}
		aims = append(aims, aim)
		switch {
		case !present || a.FixedIn != "" && installed == nil:
			unknown = append(unknown, hint)
		case a.FixedIn != "" && slices.Compare(installed, parseVersion(a.FixedIn)) >= 0:
			return appliesNot, ""
		}
	}

	if aims == nil {
		return appliesYes, "It is for every agent."
	}
	reason = "It is for " + strings.Join(aims, ", with ") + "."
	if unknown != nil {
		return appliesPossibly, reason + " Your " + strings.Join(unknown, " and ") + " did not settle whether that is you."
	}
	return appliesYes, reason
}
