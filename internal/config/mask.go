package config

import "strings"

// These functions hide the secrets written in an unexpanded entry. The user
// decides on trust from what they leave, so they hide by position, never by
// searching for a value, and only text that is a single token: otherwise a
// project could hide a command by calling it a password.

// isToken reports whether s could be a key, but not code or a variable.
func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !isWordRune(r) && !strings.ContainsRune("-.+/=~%:@!#*^,", r)
	})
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

// maskValue hides the value of a variable or an option that is named like a
// credential. No program runs such a value unless its command says so.
func maskValue(name, value string) string {
	if isCredentialName(name) && value != "" && variablesIn(braced(value)) == nil {
		return masked
	}
	return maskURL(value)
}

func maskArgument(previous, arg string) string {
	name, value := argumentValue(previous, arg)
	token := strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic ")
	if isCredentialName(name) && isToken(token) && !strings.Contains(token, "://") && strings.IndexAny(token, "./~@") != 0 {
		return strings.TrimSuffix(arg, token) + masked
	}
	return maskURL(arg)
}
