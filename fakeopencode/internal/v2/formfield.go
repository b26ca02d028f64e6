package v2

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// A formField has the keys of every type of field.
type formField struct {
	Key         string          `json:"key"`
	Type        string          `json:"type" shape:"enum=string|number|integer|boolean|multiselect|external"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Placeholder string          `json:"placeholder,omitempty"`
	URL         string          `json:"url,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Hidden      *bool           `json:"hidden,omitempty"`
	Required    *bool           `json:"required,omitempty"`
	When        []formCondition `json:"when,omitzero"`
	Options     []formOption    `json:"options,omitzero"`
	Custom      *bool           `json:"custom,omitempty"`
	Format      string          `json:"format,omitempty" shape:"enum=email|uri|date|date-time"`
	Pattern     string          `json:"pattern,omitempty"`
	MinLength   *float64        `json:"minLength,omitempty"`
	MaxLength   *float64        `json:"maxLength,omitempty"`
	Minimum     *float64        `json:"minimum,omitempty"`
	Maximum     *float64        `json:"maximum,omitempty"`
	MinItems    *float64        `json:"minItems,omitempty"`
	MaxItems    *float64        `json:"maxItems,omitempty"`
}

type formOption struct {
	Value       string `json:"value"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

type formCondition struct {
	Key   string          `json:"key"`
	Op    string          `json:"op" shape:"enum=eq|neq"`
	Value json.RawMessage `json:"value"`
}

type formAnswer = shape.Object

func isSet(flag *bool) bool { return flag != nil && *flag }

// as reads a value that must be of type T.
func as[T any](value json.RawMessage) (read T, ok bool) {
	ok = shape.Decode(value, &read) == nil
	return read, ok
}

// choices reads an answer that is one text or several.
func choices(value json.RawMessage) []string {
	if one, ok := as[string](value); ok {
		return []string{one}
	}
	several, _ := as[[]string](value)
	return append([]string{}, several...)
}

// checkFields returns what is wrong with a new form, or "".
func checkFields(fields []formField) string {
	earlier := map[string]bool{}
	for _, field := range fields {
		if earlier[field.Key] {
			return "Duplicate form field key: " + field.Key
		}
		for _, condition := range field.When {
			if !earlier[condition.Key] {
				return fmt.Sprintf("Form field condition must reference an earlier field: %s -> %s", field.Key, condition.Key)
			}
		}
		earlier[field.Key] = true
	}
	return ""
}

// checkAnswer returns what is wrong with an answer, or "".
func checkAnswer(fields []formField, answer formAnswer) string {
	unknown := maps.Clone(answer)
	for _, field := range fields {
		delete(unknown, field.Key)
	}
	if len(unknown) > 0 {
		return "Unknown form field: " + slices.Min(slices.Collect(maps.Keys(unknown)))
	}
	for _, field := range fields {
		if problem := field.check(answer); problem != "" {
			return problem + ": " + field.Key
		}
	}
	return ""
}

const missingField = "Missing required form field"

func (f formField) check(answer formAnswer) string {
	value := answer[f.Key]
	active := !slices.ContainsFunc(f.When, func(c formCondition) bool { return !c.holds(answer[c.Key]) })
	switch {
	case f.Type == "external":
		return unless(string(value) == "true", "External form field must be acknowledged")
	case value == nil:
		return unless(!active || !isSet(f.Required), missingField)
	case !active:
		return "Form field is not active"
	case f.Type == "string":
		return f.checkText(value)
	case f.Type == "multiselect":
		return f.checkChoices(value)
	case f.Type == "boolean":
		_, ok := as[bool](value)
		return unless(ok, "Expected boolean for form field")
	}
	number, ok := as[float64](value)
	return cmp.Or(
		unless(ok, "Expected number for form field"),
		unless(f.Type != "integer" || number == math.Trunc(number), "Expected integer for form field"),
		within(number, f.Minimum, f.Maximum, "Form field is too small", "Form field is too large"))
}

func (c formCondition) holds(value json.RawMessage) bool {
	wanted, isText := as[string](c.Value)
	equal := bytes.Equal(value, c.Value) || (isText && slices.Contains(choices(value), wanted))
	return value != nil && equal == (c.Op == "eq")
}

func (f formField) checkText(value json.RawMessage) string {
	text, ok := as[string](value)
	matches, err := regexp.MatchString(f.Pattern, text)
	return cmp.Or(
		unless(ok, "Expected string for form field"),
		unless(text != "" || !isSet(f.Required), missingField),
		within(float64(utf8.RuneCountInString(text)), f.MinLength, f.MaxLength, "Form field is too short", "Form field is too long"),
		unless(err == nil, "Form field has invalid pattern"),
		unless(matches, "Form field does not match pattern"),
		checkFormat(f.Format, text),
		unless(f.Options == nil || f.offers(text), "Invalid option for form field"))
}

func checkFormat(format, text string) string {
	var err error
	switch format {
	case "email":
		_, err = mail.ParseAddress(text)
	case "uri":
		uri, err := url.Parse(text)
		return unless(err == nil && uri.IsAbs(), "Expected URI for form field")
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		_, err = time.Parse(time.RFC3339, text)
	}
	return unless(err == nil, "Expected "+format+" for form field")
}

func (f formField) checkChoices(value json.RawMessage) string {
	chosen, ok := as[[]string](value)
	return cmp.Or(
		unless(ok, "Expected string array for form field"),
		unless(len(chosen) > 0 || !isSet(f.Required), missingField),
		within(float64(len(chosen)), f.MinItems, f.MaxItems, "Too few selections for form field", "Too many selections for form field"),
		unless(!slices.ContainsFunc(chosen, func(choice string) bool { return !f.offers(choice) }), "Invalid option for form field"))
}

func (f formField) offers(value string) bool {
	return isSet(f.Custom) || slices.ContainsFunc(f.Options, func(option formOption) bool { return option.Value == value })
}

func unless(fine bool, problem string) string {
	if fine {
		return ""
	}
	return problem
}

func within(value float64, least, most *float64, under, over string) string {
	return cmp.Or(unless(least == nil || value >= *least, under), unless(most == nil || value <= *most, over))
}
