package config

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Redacting a short or common value would make a log unreadable, so the surer
// we are that a value is secret, the shorter it may be.
const (
	minSureSecret   = 3
	minLikelySecret = 8
)

// isCredentialName is wider than isSecretName, since hiding too much costs less
// than withholding too much.
func isCredentialName(name string) bool {
	name = strings.ToUpper(name)
	if strings.Contains(name, "AUTHOR") && !strings.Contains(name, "AUTHORIZATION") {
		return isSecretName(name)
	}
	return isSecretName(name) || containsAny(name, "AUTH", "COOKIE", "BEARER", "SIGNATURE")
}

// A secretSet collects the values to redact.
type secretSet map[string]bool

// secrets lists what must not be shown of an entry, given as written and as
// expanded with the variables in values.
func secrets(written, e Entry, values map[string]string) []string {
	set := secretSet{}
	for name, value := range values {
		if name != "USER" && name != "LOGNAME" && name != "USERNAME" {
			set.named(name, value)
			set.likely(value)
		}
	}
	for name, value := range e.Headers {
		if lower := strings.ToLower(name); lower == "accept" || lower == "content-type" {
			continue
		}
		set.named(name, value)
		set.likely(value)
		for _, variable := range variablesIn(braced(written.Headers[name])) {
			set.sure(values[variable])
		}
	}
	for name, value := range e.Env {
		set.named(name, value)
		if _, inEntry := written.Env[name]; !inEntry { // From envFile.
			set.likely(value)
		}
	}
	previous := ""
	for _, arg := range e.Args {
		set.url(arg)
		eachArgumentSecret(previous, arg, func(name, value string) string {
			set.named(name, value)
			return value
		})
		previous = arg
	}
	if e.OAuth != nil {
		set.sure(e.OAuth.ClientSecret)
	}
	set.url(e.URL)
	for _, segment := range strings.FieldsFunc(e.URL, func(r rune) bool { return r == '/' || r == '?' }) {
		if isKeySegment(segment) {
			set.sure(segment)
		}
	}
	_, query, _ := strings.Cut(written.URL, "?")
	for _, variable := range variablesIn(query) {
		set.sure(values[variable])
	}
	mapJSON("", e.Extra, func(key, value string) string {
		set.named(key, value)
		return value
	})
	return slices.SortedFunc(maps.Keys(set), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
}

// HoldsSecret reports whether a secret is written out in the entry, where a
// variable would keep it out of the file.
func (e Entry) HoldsSecret() bool {
	return slices.ContainsFunc(secrets(e, e, nil), func(s string) bool { return variablesIn(braced(s)) == nil })
}

// HoldsSecret is [Entry.HoldsSecret] for a provider.
func (p Provider) HoldsSecret() bool {
	return Entry{URL: p.BaseURL, Headers: p.Headers, Env: map[string]string{"API_KEY": p.APIKey}}.HoldsSecret()
}

func (set secretSet) sure(value string) {
	switch strings.ToLower(value) {
	case "true", "false", "yes", "off", "none", "null":
	default:
		if _, err := strconv.ParseUint(value, 10, 16); err != nil && len(value) >= minSureSecret { // Not MAX_TOKENS=4096.
			set[value] = true
		}
	}
}

// likely passes over what people need to read in an error: paths, and URLs
// apart from their secret parts.
func (set secretSet) likely(value string) {
	if len(value) >= minLikelySecret && !isPlace(value) && !strings.Contains(value, "://") {
		set[value] = true
	}
}

// isPlace tells a path from a base64 key that happens to start with a slash.
func isPlace(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	top, _, _ := strings.Cut(filepath.ToSlash(value)[1:], "/")
	_, err := os.Lstat(value[:1+len(top)])
	return err == nil
}

// named takes a value by its name: a variable's, a header's or an option's.
func (set secretSet) named(name, value string) {
	set.url(value)
	if !isCredentialName(name) || isPlace(value) {
		return
	}
	set.sure(value)
	if _, token, ok := strings.Cut(value, " "); ok { // As in "Bearer token".
		set.sure(token)
	}
}

func (set secretSet) url(text string) {
	if !strings.Contains(text, "://") {
		return
	}
	eachURLSecret(text, func(value string, sure bool) string {
		decoded, _ := url.QueryUnescape(value)
		for _, form := range []string{value, decoded, url.QueryEscape(decoded)} {
			if sure {
				set.sure(form)
			} else {
				set.likely(form)
			}
		}
		return value
	})
}
