package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/recognise"
)

// These bound the guesses at one body.
const (
	largestRebuilt   = 64 << 10
	mostArrangements = 120
	mostFillings     = 1500
)

var (
	// hole is what stands for a letter that a tool could not print.
	hole       = regexp.MustCompile(`\.\.|\?\??|\x{FFFD}{1,2}`)
	holeInWord = regexp.MustCompile(`\pL(?:\.\.|\?\??)\pL|\x{FFFD}`)
	// mask is what a person or a logger leaves in place of a value.
	mask      = regexp.MustCompile(`(?i)\*\*\*|xxxxx|\.\.\.|…|redacted|filtered|masked|oculto`)
	emptyList = regexp.MustCompile(`("[^"]+"):\s*\[\]`)
	reprStart = regexp.MustCompile(`^(?:b?['"])?\{\s*['\w:]`)
)

// mendings yields each body that could have been sent, the likeliest first.
func (e *explainer) mendings(webhook Webhook) iter.Seq[repair] {
	return func(yield func(repair) bool) {
		ways := []iter.Seq[repair]{repairs(webhook.Body), e.rebuilds(webhook), fillings(webhook.Body)}
		if webhook.Copy == capture.Printed || e.reordered(webhook) {
			ways[0], ways[1] = ways[1], ways[0]
		}
		for _, way := range ways {
			for mended := range way {
				if !yield(mended) {
					return
				}
			}
		}
	}
}

// samplesLike returns the provider's own bodies of a webhook's type.
func (e *explainer) samplesLike(webhook Webhook) [][]byte {
	provider := webhook.known
	kind := recognise.Field(webhook.Body, provider.Envelope.Fields.Type)
	if !slices.Contains(provider.Types, kind) {
		return nil
	}
	key := provider.Name + " " + kind
	if e.samples[key] == nil {
		for _, event := range provider.AllEvents {
			for _, variant := range event.Variants {
				if recognise.Field(variant.Body, provider.Envelope.Fields.Type) == kind {
					e.samples[key] = append(e.samples[key], pretty.Ugly(provider.Compose(event, variant, dialect.Details{}).Body))
				}
			}
		}
	}
	return e.samples[key]
}

// rebuilds gives a parsed body back the order of keys and the types that the provider's samples have.
func (e *explainer) rebuilds(webhook Webhook) iter.Seq[repair] {
	return func(yield func(repair) bool) {
		if _, depth := capture.MeasureJSON(string(webhook.Body)); len(webhook.Body) > largestRebuilt || depth > 16 || !json.Valid(webhook.Body) {
			return
		}
		undone := []damage{{id: "rebuilt", cause: lang.T("The body was written from a parsed object, which changed the order of its keys or the types of its values.")}}
		body, seen := gjson.ParseBytes(bytes.TrimSpace(webhook.Body)), map[string]bool{}
		// Each sample's first guesses come before any sample's later ones.
		for _, most := range []int{2, mostArrangements} {
			for _, sample := range e.samplesLike(webhook) {
				for _, reorder := range []bool{true, false} {
					for _, text := range (arranger{reorder, webhook.Copy == capture.Printed, most}).value(body, gjson.ParseBytes(sample)) {
						if seen[text] || len(seen) > 2*mostArrangements {
							continue
						}
						seen[text] = true
						for written := range layouts([]byte(text)) {
							if !yield(repair{written, undone}) {
								return
							}
						}
					}
				}
			}
		}
	}
}

// layouts yields compact JSON in each way that providers write it.
func layouts(compact []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !yield(compact) {
			return
		}
		var indented bytes.Buffer
		_ = json.Indent(&indented, compact, "", "  ") // it is valid
		written := [][]byte{compact}
		for _, next := range [][]byte{
			jsonform.Form{}.Rewrite(compact), indented.Bytes(), jsonform.Form{EscapeUnicode: true}.Rewrite(compact),
			jsonform.Form{EscapeUnicode: true, EscapeSlash: true}.Rewrite(compact), jsonform.Form{EscapeHTML: true}.Rewrite(compact),
		} {
			if slices.ContainsFunc(written, func(other []byte) bool { return bytes.Equal(other, next) }) {
				continue
			}
			if written = append(written, next); !yield(next) {
				return
			}
		}
	}
}

// arranger writes a value in the ways that a sample suggests.
type arranger struct {
	reorder bool
	// untyped says that the print may not tell 5 from "5", or null from "".
	untyped bool
	most    int
}

func (a arranger) value(value, sample gjson.Result) []string {
	text := string(pretty.Ugly([]byte(value.Raw)))
	switch {
	case text == "[]" && !sample.IsArray():
		return []string{"{}", text}
	case text == "{}" && sample.IsArray():
		return []string{"[]", text}
	case value.IsObject():
		return a.object(value, sample)
	case value.IsArray():
		var items [][]string
		for _, item := range value.Array() {
			items = append(items, a.value(item, sample.Get("0")))
		}
		return a.combined("[", items, "]")
	case !a.untyped:
	case text == "1" && sample.IsBool():
		return []string{"true"}
	case text == `""` && sample.IsBool():
		return []string{"false"}
	case text == `""`:
		return []string{"null", text}
	case value.Type == gjson.Number && strings.Contains(text, "e+"):
		return []string{strconv.FormatFloat(value.Num, 'f', -1, 64), strconv.Quote(text)}
	case value.Type == gjson.Number && sample.Type != gjson.Number:
		return []string{strconv.Quote(text), text}
	}
	return []string{text}
}

func (a arranger) object(value, sample gjson.Result) (written []string) {
	members, own, theirs := map[string][]string{}, keysOf(value), sample.Map()
	for key, member := range value.ForEach {
		members[key.Str] = nil
		for _, text := range a.value(member, theirs[key.Str]) {
			members[key.Str] = append(members[key.Str], key.Raw+":"+text)
		}
	}
	orders := [][]string{own}
	if a.reorder {
		orders = a.orders(own, keysOf(sample))
	}
	for _, order := range orders {
		var parts [][]string
		for _, key := range order {
			parts = append(parts, members[key])
		}
		if written = append(written, a.combined("{", parts, "}")...); len(written) >= a.most {
			return written[:a.most]
		}
	}
	return written
}

// orders puts the keys that the sample has in its order, and tries each other key in every place, from the end.
func (a arranger) orders(own, known []string) [][]string {
	orders := [][]string{slices.DeleteFunc(slices.Clone(known), func(key string) bool { return !slices.Contains(own, key) })}
	for _, key := range own {
		if slices.Contains(known, key) {
			continue
		}
		var longer [][]string
		for _, order := range orders {
			for at := len(order); at >= 0 && len(longer) < a.most; at-- {
				longer = append(longer, slices.Insert(slices.Clone(order), at, key))
			}
		}
		orders = longer
	}
	return orders
}

// combined joins one choice for each part, in as many ways as are allowed.
func (a arranger) combined(opening string, parts [][]string, closing string) (joined []string) {
	chosen := make([]string, len(parts))
	for count := 0; count < a.most; count++ {
		rest := count
		for i, choices := range parts {
			chosen[i], rest = choices[rest%len(choices)], rest/len(choices)
		}
		if rest > 0 {
			break
		}
		joined = append(joined, opening+strings.Join(chosen, ",")+closing)
	}
	return joined
}

func keysOf(object gjson.Result) (keys []string) {
	const most = 200
	if !object.IsObject() {
		return nil
	}
	for key := range object.ForEach {
		if keys = append(keys, key.Str); len(keys) == most {
			break
		}
	}
	return keys
}

// fillings puts the commonest letters of Spanish and Portuguese where a tool printed dots or question marks.
func fillings(body []byte) iter.Seq[repair] {
	return func(yield func(repair) bool) {
		const mostHoles = 5
		body = bytes.TrimSpace(body)
		holes := hole.FindAllIndex(body, mostHoles+1)
		if len(holes) == 0 || len(holes) > mostHoles || len(body) > largestRebuilt {
			return
		}
		// "" leaves a hole as it is. The more holes, the fewer letters can be tried.
		letters := append([]string{"ó", "í", "ñ", "é", "á", ""}, strings.Split("úãçÑÁÉÍÓÚüêôõâ¿¡º", "")...)
		ways := func() int { return int(math.Pow(float64(len(letters)), float64(len(holes)))) }
		for ways() > mostFillings {
			letters = letters[:len(letters)-1]
		}
		undone := []damage{{id: "letters-lost", cause: lang.T("The tool that printed the body put dots or question marks in place of its accents.")}}
		for count := range ways() {
			var filled []byte
			end := 0
			for _, at := range holes {
				filled = append(append(filled, body[end:at[0]]...), cmp.Or(letters[count%len(letters)], string(body[at[0]:at[1]]))...)
				end, count = at[1], count/len(letters)
			}
			if !yield(repair{append(filled, body[end:]...), undone}) {
				return
			}
		}
	}
}

// reordered reports whether a body's keys are sorted, by letter or as jsonb does, and the provider's are not.
func (e *explainer) reordered(webhook Webhook) bool {
	keys, samples := keysOf(gjson.ParseBytes(webhook.Body)), e.samplesLike(webhook)
	if len(keys) < 3 || samples == nil {
		return false
	}
	shortestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	return slices.ContainsFunc([]func(a, b string) int{strings.Compare, shortestFirst}, func(order func(a, b string) int) bool {
		return slices.IsSortedFunc(keys, order) && !slices.IsSortedFunc(keysOf(gjson.ParseBytes(samples[0])), order)
	})
}

// printedBody reports whether a body is, or was read from, a language's own print of an object.
func printedBody(webhook Webhook) bool {
	return !webhook.Exact && (webhook.Copy == capture.Printed || reprStart.Match(webhook.Body) && !json.Valid(webhook.Body))
}

// bytesLost says what shows that a body is not the bytes that were sent, if anything does.
func (e *explainer) bytesLost(webhook Webhook) lang.Text {
	listForMap := func(match [][]byte) bool {
		return slices.ContainsFunc(e.samplesLike(webhook), func(sample []byte) bool { return bytes.Contains(sample, []byte(string(match[1])+":{")) })
	}
	switch {
	case webhook.Exact:
	case printedBody(webhook), webhook.Copy == capture.Parsed, slices.ContainsFunc(emptyList.FindAllSubmatch(webhook.Body, 10), listForMap):
		return lang.T("The body was printed from a parsed object, not from the bytes that arrived.")
	case e.reordered(webhook):
		return lang.T("The body's keys are sorted, as a jsonb column or a logger leaves them, and not as they were sent.")
	case mask.Match(webhook.Body) && !slices.ContainsFunc(e.samplesLike(webhook), mask.Match):
		return lang.T("A part of the body was masked or left out.")
	case holeInWord.Match(webhook.Body):
		return lang.T("The tool that printed the body put dots or question marks in place of its accents.")
	}
	return lang.Text{}
}
