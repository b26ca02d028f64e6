package mockmodel_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/mockmodel"
)

func post(ctx context.Context, body string, model script.ModelFunc) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/chat/completions", strings.NewReader(body))
	request.Header.Set("X-Opencode-Session-Id", "ses_child")
	request.Header.Set("X-Session-Id", "ses_parent")
	request.Header.Set("X-Parent-Session-Id", "ses_parent")
	answer := httptest.NewRecorder()
	mockmodel.Handler(1, model).ServeHTTP(answer, request)
	return answer
}

func answering(steps ...script.Step) script.ModelFunc {
	return func(context.Context, script.Request) ([]script.Step, error) { return steps, nil }
}

func TestTheModelSeesTheConversation(t *testing.T) {
	var got script.Request
	post(t.Context(), `{"model":"m1","tools":[{"function":{"name":"bash"}}],"messages":[
		{"role":"system","content":"be brief"},
		{"role":"user","content":[{"type":"text","text":"a"},{"type":"image_url"},{"type":"text","text":"b"}]},
		{"role":"assistant","content":null,"tool_calls":[
			{"id":"1","function":{"name":"bash","arguments":"{}"}},{"id":"2","function":{"name":"read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"2","content":"second"},
		{"role":"tool","tool_call_id":"1","content":"first"}]}`,
		func(_ context.Context, request script.Request) ([]script.Step, error) {
			got = request
			return nil, nil
		})
	NewWithT(t).Expect(got).To(Equal(script.Request{
		Session: "ses_child", Parent: "ses_parent", Model: "mock/m1",
		System: []string{"be brief"}, Tools: []script.Tool{{Name: "bash"}},
		Messages: []script.Message{
			{Role: script.User, Text: "a\nb"},
			{Role: script.Assistant, Calls: []script.ToolResult{
				{Name: "bash", Input: json.RawMessage("{}"), Output: "first"},
				{Name: "read", Input: json.RawMessage("{}"), Output: "second"},
			}},
		},
	}))
}

func TestStepsAreStreamedInOrder(t *testing.T) {
	answer := post(t.Context(), `{}`, answering(script.Step{Reasoning: "hm"}, script.Step{Text: "hi"}, script.Step{Shell: "ls"}))
	NewWithT(t).Expect(answer.Body.String()).To(MatchRegexp(
		`(?s)"reasoning_content":"hm".*"content":"hi".*"name":"bash".*"finish_reason":"tool_calls".*\[DONE\]`))
}

func TestACommandIsDescribedWhereThatIsRequired(t *testing.T) {
	const offer = `{"tools":[{"function":{"name":"bash","parameters":{"required":["command","description"]}}}]}`
	answer := post(t.Context(), offer, answering(script.Step{Shell: "ls"}))
	NewWithT(t).Expect(answer).To(HaveHTTPBody(ContainSubstring(`\"description\":\"ls\"`)))
}

func TestAHoldNeverFinishes(t *testing.T) {
	aborted, abort := context.WithCancel(t.Context())
	abort()
	answer := post(aborted, `{}`, answering(script.Step{Text: "so far"}, script.Step{Hold: "h"}, script.Step{Text: "more"}))
	NewWithT(t).Expect(answer.Body.String()).To(HaveSuffix(`{"content":"so far"}}]}` + "\n\n"))
}

func TestAFailureIsAStatus(t *testing.T) {
	answer := post(t.Context(), `{}`, answering(script.Step{Fail: &script.Failure{Status: 401, Message: "no"}}))
	NewWithT(t).Expect(answer).To(And(HaveHTTPStatus(401), HaveHTTPBody(`{"error":{"message":"no"}}`)))
}

func TestATitleNeedsNoModel(t *testing.T) {
	answer := post(t.Context(), `{"messages":[{"role":"system","content":"You are a title generator."}]}`,
		func(context.Context, script.Request) ([]script.Step, error) { return nil, errors.New("asked") })
	NewWithT(t).Expect(answer).To(HaveHTTPBody(ContainSubstring(script.Title)))
}
