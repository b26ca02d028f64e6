package toolargs

import (
	"encoding/json"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
)

type colour string

type paint struct {
	Wall   string   `json:"wall" jsonschema:"Which wall."`
	Coats  int      `json:"coats"`
	Colour colour   `json:"colour,omitempty"`
	Gloss  *bool    `json:"gloss,omitempty"`
	Tools  []string `json:"tools,omitempty"`
}

var paintSchema = For[paint](Types{reflect.TypeFor[colour](): OneOf[colour]("red", "blue")})

func TestTheSchemaHasOneTypeForEachArgument(t *testing.T) {
	NewWithT(t).Expect([]byte(paintSchema.JSON)).To(MatchJSON(`{"type":"object","required":["wall","coats"],"properties":{
		"wall":{"type":"string","description":"Which wall."}, "coats":{"type":"integer"},
		"colour":{"type":"string","enum":["red","blue"]}, "gloss":{"type":"boolean"},
		"tools":{"type":"array","items":{"type":"string"}}}}`))
}

func TestDecodeTakesZeroAndIgnoresNull(t *testing.T) {
	NewWithT(t).Expect(paintSchema.Decode(json.RawMessage(`{"wall":"north","coats":0,"colour":null,"tools":["roller"]}`))).
		To(Equal(paint{Wall: "north", Tools: []string{"roller"}}))
}

func TestDecodeNamesTheBadArgument(t *testing.T) {
	for given, want := range map[string]string{
		`[]`:                     "the arguments must be a JSON object",
		``:                       `argument "wall" is required, and cannot be blank`,
		`{"wall":" ","coats":1}`: `argument "wall" is required, and cannot be blank`,
		`{"wall":"n"}`:           `argument "coats" is required, and cannot be blank`,
		`{"wal":"n"}`:            `unknown argument "wal": it takes wall, coats, colour, gloss, tools`,
		`{"wall":1}`:             `argument "wall" must be a string`,
		`{"coats":1.5}`:          `argument "coats" must be a whole number`,
		`{"colour":"green"}`:     `argument "colour" must be one of ["red" "blue"]`,
		`{"gloss":"yes"}`:        `argument "gloss" must be true or false`,
		`{"tools":[1]}`:          `argument "tools" must be a list of strings`,
	} {
		_, err := paintSchema.Decode(json.RawMessage(given))
		NewWithT(t).Expect(err).To(MatchError(want), given)
	}
}
