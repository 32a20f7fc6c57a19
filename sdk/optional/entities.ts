import { characterEntities } from "character-entities";

/** The characters that one of HTML's named entities, such as "&check;", stands for. */
export function decode(entity: string): string {
  const name = entity.slice(1, -1);
  return Object.hasOwn(characterEntities, name) ? (characterEntities[name] as string) : entity;
}
