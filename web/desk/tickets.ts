export interface Ticket {
  id: number;
  subject: string;
  customer: string;
  orderId: string;
  /** Each charge for the order, in whole dollars. */
  payments: number[];
  refunds: { callId: string; amount: number }[];
  tags: string[];
  message: string;
  replies: string[];
}

interface Settings {
  teamName: string;
  digest: string;
  away: boolean;
}

/** All that one user has. */
export interface Desk {
  tickets: Ticket[];
  settings: Settings;
}

export const digests = ["Daily", "Weekly", "Never"];

export function statusOf({ replies }: Ticket): string {
  return replies.length > 0 ? "Answered" : "Open";
}

/** What the customer has paid, less refunds. */
export function balanceOf({ payments, refunds }: Ticket): number {
  return [...payments, ...refunds.map(({ amount }) => -amount)].reduce((sum, each) => sum + each, 0);
}

export function sampleDesk(): Desk {
  const samples = [
    {
      subject: "A sole came loose",
      customer: "Fell Walking Club",
      payments: [189],
      message: "The left sole of our Ridge Hikers came loose on its third outing. Can you repair it, or refund us?",
    },
    {
      subject: "Our parcel has not come",
      customer: "Harbour Garden Centre",
      payments: [95],
      message:
        "We ordered Marsh Wellingtons twelve days ago, and the tracking page has not changed since. Where are they?",
    },
    {
      subject: "Charged twice",
      customer: "Old Mill Joinery",
      payments: [210, 210],
      message: "Our statement shows two payments of $210 for one pair of Forge Work Boots. Please send one back.",
    },
  ];
  return {
    tickets: samples.map((sample, index) => ({
      ...sample,
      id: 101 + index,
      orderId: `W-${1051 + index}`,
      refunds: [],
      tags: [],
      replies: [],
    })),
    settings: { teamName: "Welt support", digest: "Daily", away: false },
  };
}
