import { expect, test } from "vitest";
import { wordsFromName } from "./words.js";

test.each([
  ["cart.add", "Cart add"],
  ["ticketId", "Ticket ID"],
  ["create_pull-request", "Create pull request"],
  ["OrderService.CancelOrder", "Cancel order"],
  ["CartTools.Add", "Cart add"],
  ["getHTTPStatus", "Get HTTP status"],
  ["s3.put", "S3 put"],
  ["größe", "größe"],
])("%s reads as %s", (name, words) => expect(wordsFromName(name)).toBe(words));
