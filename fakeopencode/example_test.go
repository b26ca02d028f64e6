package fakeopencode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// post stands for the client under test.
func post(url, body string) {
	answer, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer answer.Body.Close()
	if reason, _ := io.ReadAll(answer.Body); answer.StatusCode >= 400 {
		log.Fatalf("%s: %s", answer.Status, reason)
	}
}

// converse sends a 2.x server one prompt and waits for the end of its turn.
func converse(server *fakeopencode.Server, text string) {
	post(server.URL()+"/api/session", `{"id":"ses_example"}`)
	post(server.URL()+"/api/session/ses_example/prompt", fmt.Sprintf(`{"text":%q}`, text))
	post(server.URL()+"/api/experimental/session/ses_example/wait", "")
}

func Example() {
	server, err := fakeopencode.Start(fakeopencode.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	converse(server, "hi")

	answer, err := http.Get(server.URL() + "/api/session/ses_example/message?type=assistant")
	if err != nil {
		log.Fatal(err)
	}
	defer answer.Body.Close()
	var messages struct {
		Data []struct{ Content []struct{ Text string } }
	}
	if err := json.NewDecoder(answer.Body).Decode(&messages); err != nil {
		log.Fatal(err)
	}
	fmt.Println(messages.Data[0].Content[0].Text)
	// Output: Hello from the fake.
}

// A script makes the model run a command, and the journal shows what came of it.
func Example_script() {
	server, err := fakeopencode.Start(fakeopencode.Options{
		Env: []string{"GREETING=good morning"},
		Script: &script.Script{Rules: []script.Rule{{
			When:  script.When{Contains: "greet"},
			Steps: []script.Step{{Shell: "echo $GREETING"}, {Text: "Done."}},
		}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	converse(server, "please greet me")

	entries, _ := server.Journal(context.Background(), 0)
	for _, entry := range entries {
		if entry.Kind == control.KindTool {
			fmt.Print(entry.Name, ": ", entry.Text)
		}
	}
	// Output: shell: good morning
}

// A gate holds a prompt's HTTP answer until its turn has ended.
func Example_endBeforeAnswer() {
	ctx := context.Background()
	server, err := fakeopencode.Start(fakeopencode.Options{Observe: func(entry control.Entry) {
		if entry.Kind == control.KindEnded || (entry.Kind == control.KindAnswer && entry.Alias == control.AliasPrompt) {
			fmt.Println(entry.Kind)
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	answer := control.Match{Stage: control.StageAnswer, Name: control.AliasPrompt}
	gate, _ := server.Hold(ctx, control.Gate{Match: answer})
	go func() {
		parked, _ := server.Wait(ctx, answer)
		post(server.URL()+"/api/experimental/session/"+parked.Session+"/wait", "")
		_ = server.Open(ctx, gate)
	}()
	converse(server, "hi")
	// Output:
	// ended
	// answer
}
