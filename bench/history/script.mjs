// One conversation: 60 turns that each read a 4 kB result, and then short turns.
import { prose } from "../prose.mjs";

export const longTurns = 60;
export const shortTurns = 30;
export const tool = { name: "lookup", description: prose(200) };
export const lookUp = "Look it up.";
export const question = prose(100);
export const answer = prose(200);
export const result = { text: prose(4_000) };
