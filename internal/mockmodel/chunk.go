package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
)

type chunk struct {
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int    `json:"index"`
	Delta        delta  `json:"delta"`
	FinishReason string `json:"finish_reason,omitempty"`
}

type delta struct {
	Content   string     `json:"content,omitempty"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
}

type toolCall struct {
	Index    int      `json:"index"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// send writes one frame. The last one carries a token count, as a provider's does.
func send(w io.Writer, c choice) {
	frame := chunk{Choices: []choice{c}}
	if c.FinishReason != "" {
		frame.Usage = &usage{Prompt: 10, Completion: 5, Total: 15}
	}
	data, _ := json.Marshal(frame) // Strings and numbers always encode.
	fmt.Fprintf(w, "data: %s\n\n", data)
}
