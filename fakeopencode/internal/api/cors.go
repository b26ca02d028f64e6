package api

import (
	"net/http"
	"regexp"
	"slices"
	"sync"
)

// appOrigin matches the origins of OpenCode's own web and desktop apps.
var appOrigin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(http://(localhost|127\.0\.0\.1):.*|oc://renderer.*|tauri://localhost|https?://tauri\.localhost|https://([a-z0-9-]+\.)*opencode\.ai)$`)
})

// AllowOrigins lets the pages of further origins read the answers.
func AllowOrigins(origins []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); slices.Contains(origins, origin) {
			allow(w, origin)
		}
		next.ServeHTTP(w, r)
	})
}

// WithCORS lets the browser pages that OpenCode trusts read the answers, and
// answers a preflight request without asking for credentials.
func WithCORS(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && appOrigin().MatchString(origin) {
			allow(w, origin)
		}
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Methods", "GET, HEAD, PUT, PATCH, POST, DELETE")
		w.Header()["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
		w.Header().Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
	})
}

func allow(w http.ResponseWriter, origin string) {
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Vary", "Origin")
}
