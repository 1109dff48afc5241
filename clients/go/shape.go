package vtranslate

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// The last steps of a path that ask for less than a field's value.
const (
	keysOnly   = "@keys"
	existsOnly = "@exists"
)

// shape is a set of fields. A nil shape stands for all below it, and a list's shape is that of its items.
type shape map[string]shape

// shapeOf reads paths such as metadata.name.
func shapeOf(paths ...string) (root shape) {
	if len(paths) > 0 {
		root = shape{}
	}
	for _, path := range paths {
		root.add(path)
	}
	return root
}

func (s shape) add(path string) {
	name, rest, goesOn := strings.Cut(path, ".")
	switch below, known := s[name]; {
	case !goesOn:
		s[name] = nil
	case !known:
		s[name] = shapeOf(rest)
	case below != nil:
		below.add(rest)
	}
}

// keep returns JSON with only these fields.
func (s shape) keep(json string) string {
	if s == nil {
		return json
	}
	return string(s.appendKept(nil, gjson.Parse(json)))
}

func (s shape) appendKept(out []byte, value gjson.Result) []byte {
	_, keys := s[keysOnly]
	if _, exists := s[existsOnly]; exists && len(s) == 1 && value.Type != gjson.Null {
		return append(out, `"yes"`...)
	}
	return s.walk(out, value, shape.appendKept, func(out []byte, key, field gjson.Result) []byte {
		if below, named := s[key.Str]; named {
			return below.appendKept(appendKey(out, key), field)
		} else if keys {
			return append(appendKey(out, key), `""`...)
		}
		return out
	})
}

// drop returns JSON without these fields.
func (s shape) drop(json string) string {
	if s == nil {
		return json
	}
	return string(s.appendRest(make([]byte, 0, len(json)), gjson.Parse(json)))
}

func (s shape) appendRest(out []byte, value gjson.Result) []byte {
	return s.walk(out, value, shape.appendRest, func(out []byte, key, field gjson.Result) []byte {
		if below, named := s[key.Str]; !named || below != nil {
			return below.appendRest(appendKey(out, key), field)
		}
		return out
	})
}

// walk copies a value, leaving a list's items and an object's fields to the functions.
func (s shape) walk(out []byte, value gjson.Result,
	appendItem func(shape, []byte, gjson.Result) []byte, appendField func(out []byte, key, field gjson.Result) []byte,
) []byte {
	switch {
	case s != nil && value.IsArray():
		out = append(out, '[')
		for item := range value.Values() {
			out = appendItem(s, appendComma(out), item)
		}
		return append(out, ']')
	case s != nil && value.IsObject():
		out = append(out, '{')
		for key, field := range value.ForEach {
			out = appendField(out, key, field)
		}
		return append(out, '}')
	default:
		return append(out, value.Raw...)
	}
}

func appendKey(out []byte, key gjson.Result) []byte {
	return append(append(appendComma(out), key.Raw...), ':')
}

func appendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

// withField returns a JSON object with a string under a path of keys.
func withField(json, value string, keys ...string) (string, error) {
	path := make([]string, len(keys))
	for i, key := range keys {
		// The colon keeps a key of digits from making a list.
		path[i] = ":" + gjson.Escape(key)
	}
	return sjson.Set(json, strings.Join(path, "."), value)
}
