package config

import (
	"strings"
	"unicode"
)

// These functions hide the secrets written in an unexpanded entry. The user
// decides on trust from what they leave, so they hide by position, never by
// searching for a value, and never what looks like code, a path or a variable:
// otherwise a project could hide a command by calling it a password.

const masked = "***"

// maskValue hides the value of a variable or an option that is named like a
// credential.
func maskValue(name, value string) string {
	key := bareKey(value)
	if !isCredentialName(name) || key == "" || strings.ContainsFunc(key, unicode.IsSpace) || variablesIn(braced(value)) != nil ||
		strings.Contains(key, "://") || strings.IndexAny(key, ".~") == 0 || isPlace(key) {
		return maskURL(value)
	}
	return strings.TrimSuffix(value, key) + masked
}

func bareKey(value string) string {
	return strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic ")
}

// maskArgument is stricter than maskValue, since an argument may be a script.
func maskArgument(previous, arg string) string {
	return maskURL(eachArgumentSecret(previous, arg, func(name, value string) string {
		if !isToken(bareKey(value)) {
			return value
		}
		return maskValue(name, value)
	}))
}

// maskOption shows one of a plugin's own keys.
func maskOption(key string, value any) string {
	value = mapJSON(key, value, maskValue)
	if text, ok := value.(string); ok {
		return text
	}
	return string(marshal(value))
}

func maskURL(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return eachURLSecret(text, func(value string, sure bool) string {
		if isToken(value) && (sure || len(value) >= minLikelySecret) {
			return masked
		}
		return value
	})
}

// maskEndpoint is maskURL for a server's own URL, whose path may hold a key.
func maskEndpoint(text string) string {
	const firstOfPath = 3 // After "https:", "" and the host.
	text, query, hasQuery := strings.Cut(maskURL(text), "?")
	segments := strings.Split(text, "/")
	for i := firstOfPath; i < len(segments); i++ {
		if isKeySegment(segments[i]) {
			segments[i] = masked
		}
	}
	if text = strings.Join(segments, "/"); hasQuery {
		return text + "?" + query
	}
	return text
}
