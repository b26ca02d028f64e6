// Reads one envelope from each line of stdin, checks the events of its frame against the schemas of
// @ag-ui/core, and prints their types. The first event that is refused ends the script with an error.
import { EventSchemas } from "@ag-ui/core/schemas";

for await (const line of console) {
  for (const event of line ? JSON.parse(line).parts[0].events : []) {
    console.log(EventSchemas.parse(event).type);
  }
}
