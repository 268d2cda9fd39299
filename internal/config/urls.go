package config

import "strings"

// isKeySegment reports whether a part of a URL's path looks like the key that
// some services put there.
func isKeySegment(segment string) bool {
	const minLength = 24
	return len(segment) >= minLength && strings.ContainsAny(segment, "0123456789") &&
		!strings.ContainsFunc(segment, func(r rune) bool { return !isWordRune(r) && r != '-' && r != '=' })
}

// eachURLSecret passes the password and the query values of a URL through f.
// It cuts text rather than parsing it, because an unexpanded URL is not valid
// and an invalid one still holds its secrets.
func eachURLSecret(text string, f func(value string, sure bool) string) string {
	text, query, hasQuery := strings.Cut(text, "?")
	if before, userinfo, after := cutUserinfo(text); userinfo != "" {
		if name, password, ok := strings.Cut(userinfo, ":"); ok && !strings.HasSuffix(name, "{env") {
			text = before + name + ":" + f(password, true) + after
		} else {
			text = before + f(userinfo, false) + after
		}
	}
	if !hasQuery {
		return text
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = name + "=" + f(value, isCredentialName(name))
		}
	}
	return text + "?" + strings.Join(pairs, "&")
}

func cutUserinfo(text string) (before, userinfo, after string) {
	_, rest, _ := strings.Cut(text, "://")
	authority := rest
	if end := strings.IndexAny(rest, "/?# "); end >= 0 {
		authority = rest[:end]
	}
	end := max(strings.LastIndexByte(authority, '@'), 0)
	return text[:len(text)-len(rest)], rest[:end], rest[end:]
}

// urlPassword returns the password of the first URL in text that has one.
func urlPassword(text string) string {
	for {
		before, userinfo, after := cutUserinfo(text)
		if _, password, _ := strings.Cut(userinfo, ":"); password != "" || before == text {
			return password
		}
		text = after
	}
}
