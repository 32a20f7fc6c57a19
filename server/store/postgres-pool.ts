/** A `Pool` of the `pg` package. It is described here so that Sidecall's types do not need that package's. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  query(text: string): Promise<unknown>;
  readonly totalCount: number;
}
